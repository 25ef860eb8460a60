import builtins

import pytest

from llmmob_tui.reading import jobs, loader
from llmmob_tui.reading.csv import delimited
from llmmob_tui.workspace import live
from llmmob_tui.workspace.core import Workspace
from tests.support import answers, csv_text, let_clock_tick, open_run, write, write_run

ROWS = [(user, 1, [1, 2], "a reason") for user in (1, 2, 3)]


def follow(path):
    let_clock_tick()
    workspace = Workspace()
    run = live.LiveRun(workspace, workspace.find_one(path))
    assert run.poll() is not None
    return run


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_only_the_changed_file_is_read(tmp_path, monkeypatch):
    run = follow(write_run(tmp_path, ROWS))
    assert run.poll() is None
    append(tmp_path / "02.csv", "2,5,6,new\n")
    opened, real_open = [], open
    monkeypatch.setattr(
        builtins, "open", lambda path, *a, **k: opened.append(path) or real_open(path, *a, **k)
    )
    assert [truth for _, truth, _ in answers(run.poll().run)] == ["1", "1", "5", "1"]
    assert set(opened) == {str(tmp_path / "02.csv")}


@pytest.mark.parametrize("cut", [3, 9, 18, 23])
def test_a_half_written_row_is_waited_for(tmp_path, cut):
    run, row = follow(write_run(tmp_path, ROWS)), '3,5,"[6, 5]","Line\nand more"\n'
    append(tmp_path / "03.csv", row[:cut])
    waiting = run.poll().run
    assert (len(waiting), waiting.problems, run.is_growing) == (3, (), True)
    append(tmp_path / "03.csv", row[cut:])
    assert answers(run.poll().run)[-1] == ("3", "5", ["6", "5"])


def test_a_row_that_stays_half_written_is_reported(tmp_path, monkeypatch):
    run = follow(write_run(tmp_path, ROWS))
    append(tmp_path / "03.csv", '3,5,"[6')
    assert run.poll().run.complete
    monkeypatch.setattr(live, "PATIENCE_SECONDS", 0)
    assert not run.poll().run.complete


def test_a_large_file_is_read_from_where_it_ended_unless_it_was_rewritten(tmp_path, monkeypatch):
    for module in (jobs, loader):
        monkeypatch.setattr(module, "BLOCK_SIZE", 200)
    path = write(tmp_path / "all.csv", csv_text(ROWS * 100))
    run = follow(path)
    framed, index_cells = [], delimited.index_cells
    monkeypatch.setattr(
        delimited,
        "index_cells",
        lambda block, *rest: framed.append(len(block)) or index_cells(block, *rest),
    )
    append(path, "4,5,6,new\n")
    grown = run.poll().run
    assert (len(grown), grown.line[-1], sum(framed)) == (301, 302, 10)
    write(path, csv_text([(9, 2, [2, 1], "a reason")] * 400))
    assert answers(run.poll().run) == answers(open_run(path).run)
