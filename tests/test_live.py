import builtins
import json
import os
from types import SimpleNamespace

import pytest

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.evaluation import evaluate_runs
from llmmob_tui.reading import jobs, loader
from llmmob_tui.reading.csv import delimited
from llmmob_tui.workspace import live, rewrites, whole_runs
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.survey import Survey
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


def watch_opens(monkeypatch):
    opened = []

    def watched(real):
        return lambda path, *a, **k: opened.append(path) or real(path, *a, **k)

    for module in (builtins, os):
        monkeypatch.setattr(module, "open", watched(module.open))
    return opened


def test_only_the_changed_file_is_read(tmp_path, monkeypatch):
    run = follow(write_run(tmp_path, ROWS))
    assert run.poll() is None
    append(tmp_path / "02.csv", "2,5,6,new\n")
    opened = watch_opens(monkeypatch)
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
    monkeypatch.setattr(rewrites, "PATIENCE_SECONDS", 0)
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


def test_a_large_run_is_read_by_files_only_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "_MOST_ROWS_KEPT_TWICE", 2)
    run, opened = follow(write_run(tmp_path, ROWS)), watch_opens(monkeypatch)
    for samples, files in ((4, 3), (5, 1)):
        append(tmp_path / "02.csv", "2,5,6,new\n")
        opened.clear()
        assert (len(run.poll().run), len(set(opened))) == (samples, files)


def as_csv(count):
    return csv_text([(n % 3, n, [n, 1], f"Reason, {n}") for n in range(count)])


def as_json(count):
    return json.dumps([{"user_id": 1, "ground_truth": n, "prediction": [n]} for n in range(count)])


@pytest.mark.parametrize(("name", "text"), [("all.csv", as_csv), ("all.json", as_json)])
def test_a_rewrite_never_shows_less_than_before(tmp_path, name, text):
    path = write(tmp_path / name, text(6))
    run, sizes = follow(path), []
    for cut in [*range(0, len(text(8)), 7), None]:
        write(path, text(8)[:cut])
        if study := run.poll():
            sizes.append(len(study.run))
        assert run.is_rewritten == (study is None)
    assert (sizes == sorted(sizes), sizes[0] >= 6, sizes[-1]) == (True, True, 8)


def test_a_file_that_was_meant_to_shrink_is_shown_once_it_is_quiet(tmp_path, monkeypatch):
    path = write(tmp_path / "all.csv", as_csv(6))
    run = follow(path)
    write(path, as_csv(2))
    assert run.poll() is None
    monkeypatch.setattr(rewrites, "QUIET_SECONDS", 0)
    assert (len(run.poll().run), run.is_rewritten, run.poll()) == (2, False, None)


@pytest.mark.parametrize("rest", ["", as_csv(3)[:-4]])
def test_a_broken_file_is_waited_for_longer_but_not_for_ever(tmp_path, monkeypatch, rest):
    monkeypatch.setattr(rewrites, "QUIET_SECONDS", 0)
    run = follow(write_run(tmp_path, ROWS * 4))
    write(tmp_path / "02.csv", rest)
    assert (run.poll(), run.poll()) == (None, None)
    monkeypatch.setattr(rewrites, "PATIENCE_SECONDS", 0)
    assert run.poll().run.problems[0].file.endswith("02.csv")


def test_a_job_that_starts_afresh_is_shown_in_the_end_but_never_empty(tmp_path, monkeypatch):
    path, now = write(tmp_path / "all.csv", as_csv(9)), [0.0]
    run, shown = follow(path), []
    monkeypatch.setattr(rewrites, "time", SimpleNamespace(monotonic=lambda: now[0]))
    for now[0], text in ((0, as_csv(1)), (30, as_csv(2)), (61, ""), (62, as_csv(3))):
        write(path, text)
        shown.append((study := run.poll()) and len(study.run))
    assert shown == [None, None, None, 3]


def test_a_run_that_stays_empty_is_reported(tmp_path, monkeypatch):
    path = write(tmp_path / "all.csv", as_csv(6))
    run = follow(path)
    write(path, "")
    assert run.poll() is None
    monkeypatch.setattr(rewrites, "PATIENCE_SECONDS", 0)
    with pytest.raises(LlmmobError, match=r"all\.csv"):
        run.poll()


def test_the_tree_keeps_a_rewritten_run_and_its_score(tmp_path, monkeypatch):
    monkeypatch.setattr(rewrites, "QUIET_SECONDS", 0)
    path, survey = write(tmp_path / "run" / "all.csv", as_csv(6)), Survey(Workspace(), tmp_path)
    sources = list(survey.walk())[-1].sources
    assert len(list(survey.score(sources))) == 1
    for rest in ("", as_csv(3)[:-4]):
        write(path, rest)
        assert [*survey.walk(), *survey.score(sources)] == []
    write(path, as_csv(8))
    assert [scored.result.tally.samples for scored in survey.score(sources)] == [8]
    path.unlink()
    path.parent.rmdir()
    assert list(survey.walk())[-1].sources == []


def test_the_tree_keeps_the_runs_that_share_a_rewritten_file(tmp_path):
    rows = [(model, 1, n, [n]) for model in "ab" for n in range(30)]
    text = csv_text(rows, "model,user_id,ground_truth,prediction\n")
    path, survey = write(tmp_path / "run" / "all.csv", text), Survey(Workspace(), tmp_path)
    survey.note_several(list(survey.walk())[-1].sources[0])
    assert len(list(survey.walk())[-1].sources) == 2
    for cut in (0, len(text) // 3, len(text)):
        write(path, text[:cut])
        assert list(survey.walk()) == []


@pytest.mark.parametrize("where", ["", "reason"])
@pytest.mark.parametrize("rest", ["", as_csv(3), as_csv(3)[:-4]])
def test_the_leaderboard_waits_for_a_rewritten_run(tmp_path, monkeypatch, rest, where):
    path, workspace, scores = tmp_path / "run" / "all.csv", Workspace(), rewrites.WholeScores()
    sources = [workspace.find_one(write(path, as_csv(6)).parent)]

    def samples():
        whole = whole_runs.WholeRuns(workspace, scores)
        table = evaluate_runs(whole, sources, where=where, intervals=True, ranked=True).table
        return table.rows()[0]["_standing"].summary.tally.samples

    assert samples() == 6
    write(path, rest)
    monkeypatch.setattr(whole_runs, "time", SimpleNamespace(sleep=lambda _: write(path, as_csv(8))))
    assert samples() == 8
    write(path, as_csv(2))
    monkeypatch.setattr(rewrites, "QUIET_SECONDS", 0)
    assert samples() == 2
