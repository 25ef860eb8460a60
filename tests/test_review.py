import signal
import sqlite3
import stat
import subprocess
import sys

import pytest

from llmmob_tui import LlmmobError
from llmmob_tui.filters.matching import select
from llmmob_tui.review.review import tags_in
from llmmob_tui.review.store import default_path
from tests.support import PROJECT, open_run, write, write_run

ROWS = [(2, 1, [2, 1], "first"), (2, 1, [2, 1], "second"), (3, 4, [5], "third")]


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", ROWS)


def stored(run):
    return {row: (mark.tags, mark.note) for row, mark in open_run(run).review.marks.items()}


def test_marks_are_private_and_stay_out_of_the_results(run):
    open_run(run).review.change(1, tags=["odd"], note="Look again")
    assert stored(run) == {1: (("odd",), "Look again")}
    assert sorted(path.name for path in run.iterdir()) == ["02.csv", "03.csv"]
    assert [stat.S_IMODE(p.stat().st_mode) for p in (default_path(), default_path().parent)] == [
        0o600,
        0o700,
    ]


def test_marks_follow_a_run_that_moves_and_grows(run):
    open_run(run).review.change(1, tags=["odd"])
    moved = write_run(
        run.rename(run.with_name("moved")), [(1, 1, 1, "new user"), *ROWS, (2, 9, 9, "")]
    )
    assert stored(moved) == {2: (("odd",), "")}


@pytest.mark.parametrize("answer", [([2, 3], "second"), ([2, 1], "another reason")])
def test_a_mark_never_attaches_to_a_changed_answer(run, answer):
    open_run(run).review.change(1, tags=["odd"])
    assert stored(write_run(run, [ROWS[0], (2, 1, *answer)])) == {}
    assert stored(write_run(run, ROWS)) == {1: (("odd",), "")}


def test_named_samples_keep_their_marks_when_others_come_before(tmp_path):
    write(tmp_path / "m_1_8.json", '{"true": 1, "prediction": [2]}')
    open_run(tmp_path).review.change(0, note="mine")
    write(tmp_path / "m_1_7.json", '{"true": 1, "prediction": [2]}')
    assert stored(tmp_path) == {1: ((), "mine")}


def test_two_instances_lose_nothing(run):
    first, second = open_run(run).review, open_run(run).review
    first.change(0, tags=["a"], note="One")
    second.change(0, tags=["b"], note="Two")
    assert stored(run) == {0: (("a", "b"), "One\nTwo")}
    second.change(0, tags=[], note="")
    assert stored(run) == {}


def test_kill_9_loses_nothing_that_was_saved(run):
    script = (
        "import itertools, sys; from tests.support import open_run\n"
        "review = open_run(sys.argv[1]).review\n"
        "for n in itertools.count(): review.change(0, note=str(n)); print(n, flush=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, run], stdout=subprocess.PIPE, cwd=PROJECT
    ) as writer:
        saved = [int(writer.stdout.readline()) for _ in range(20)]
        writer.send_signal(signal.SIGKILL)
    assert int(stored(run)[0][1]) >= saved[-1]


def newer_format(path):
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 99")
    database.close()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: write(path, "not a database" * 100), "damaged"),
        (lambda path: write(path, path.read_bytes()[:5000]), "damaged"),
        (newer_format, "newer"),
    ],
)
def test_a_store_that_cannot_be_read_is_reported_and_never_overwritten(
    run, llmmob, damage, message
):
    open_run(run).review.change(0, tags=["a"])
    damage(default_path())
    before = default_path().read_bytes()
    with pytest.raises(LlmmobError, match=message):
        open_run(run).review.change(1, tags=["b"])
    result = llmmob("misses", run, "--format", "json")
    assert (len(result.json), message in result.err) == (3, True)
    assert default_path().read_bytes() == before


def test_format_1_keeps_opening(run):
    database = sqlite3.connect(write(default_path(), ""))
    database.executescript((PROJECT / "tests" / "golden" / "notes-format-1.sql").read_text())
    database.close()
    assert stored(run) == {1: (("odd", "time"), "Café at night")}


def test_export_and_import_merge(run, llmmob, tmp_path):
    open_run(run).review.change(0, tags=["a"], note="Theirs")
    assert llmmob("notes", "export", "-o", tmp_path / "notes.json").status == 0
    assert llmmob("notes", "export", "-o", tmp_path / "notes.json").status == 2
    default_path().unlink()
    open_run(run).review.change(0, tags=["b"], note="Mine")
    for _ in range(2):
        assert llmmob("notes", "import", tmp_path / "notes.json").status == 0
    (row,) = llmmob("misses", run, "--where", "tag:A note:theirs", "--format", "json").json
    assert (row["tags"], row["note"]) == (["a", "b"], "Mine\nTheirs")


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"format": "llmmob-notes", "version": 1, "notes": [3]}']
)
def test_a_bad_import_changes_nothing(llmmob, tmp_path, content):
    result = llmmob("notes", "import", write(tmp_path / "notes.json", content))
    assert (result.status, result.err.count("\n"), default_path().exists()) == (2, 1, False)


def test_a_tag_is_found_however_its_accents_are_typed(run):
    study = open_run(run)
    study.review.change(0, tags=tags_in("Cafe\u0301"))
    assert select(study, "tag:cafe\u0301").tolist() == select(study, "tag:café").tolist() == [0]
