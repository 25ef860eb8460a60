"""Stores and exports of every format, and what an import does."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from llmmob_tui.review.store import default_path
from tests.support import PROJECT, open_run, write, write_run
from tests.test_review import ROWS, stored

GOLDEN = PROJECT / "tests" / "golden"
OLD = {1: (("odd", "time"), "Café at night")}


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", ROWS)


def restore(number):
    with closing(sqlite3.connect(write(default_path(), ""))) as database:
        database.executescript((GOLDEN / f"notes-format-{number}.sql").read_text())


def version():
    with closing(sqlite3.connect(default_path())) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def everyone(run, **options):
    reviews = open_run(run, **options).review.by_reviewer
    return {name: {row: m.tags for row, m in marks.items()} for name, marks in reviews.items()}


def test_format_1_is_read_as_it_is_and_migrated_by_the_first_change(run):
    restore(1)
    assert (stored(run), version()) == (OLD, 1)
    open_run(run, reviewer="ana").review.change(0, tags=["new"])
    assert (everyone(run), version()) == ({"ana": {0: ("new",), 1: ("odd", "time")}}, 2)


def test_format_2_keeps_opening(run):
    restore(2)
    assert everyone(run) == {"ana": {1: ("odd",)}, "ben": {2: ()}}


@pytest.mark.parametrize("migrated", [False, True])
def test_old_notes_follow_moved_rows(run, migrated):
    restore(1)
    if migrated:
        open_run(run).review.change(0, note="")
    assert stored(write_run(run, ROWS[1:])) == {0: OLD[1]}
    assert stored(write_run(run, [(2, 1, [2], str(n)) for n in range(5)] + ROWS)) == {6: OLD[1]}
    changed = open_run(write_run(run, [ROWS[0], (2, 1, [2, 1], "changed")])).review
    assert (changed.marks, len(changed.lost)) == ({}, 1)


def test_an_old_note_can_be_changed_after_its_row_moved(run):
    restore(1)
    open_run(write_run(run, ROWS[1:])).review.change(0, tags=["odd"])
    assert stored(write_run(run, ROWS)) == {1: (("odd",), "Café at night")}


KILLED = """
import os, signal, sqlite3, sys
from llmmob_tui.review.store import Store
left, connect = int(sys.argv[1]), sqlite3.connect
def count(statement):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
def traced(*arguments, **options):
    database = connect(*arguments, **options)
    database.execute("PRAGMA cache_size = 1")  # So that pages reach the file before the commit.
    database.set_trace_callback(lambda text: text.startswith(("PRAGMA", "SELECT")) or count(text))
    return database
sqlite3.connect = traced
Store("ana").change(lambda contents: [])
"""


def test_a_kill_at_any_step_of_the_migration_damages_nothing(run):
    restore(1)
    steps = 0
    while status := subprocess.call([sys.executable, "-c", KILLED, str(steps)], cwd=PROJECT):
        assert (status, stored(run), version()) == (-signal.SIGKILL, OLD, 1)
        steps += 1
    assert steps > 5
    assert (everyone(run), version()) == ({"ana": {1: ("odd", "time")}}, 2)


def test_an_export_of_format_1_restores_an_empty_store(run, llmmob):
    for _ in range(2):
        assert "2 reviewed samples as yours" in llmmob(*IMPORT_OLD).err
    assert stored(write_run(run, ROWS[1:])) == {0: OLD[1], 1: (("far",), "")}


IMPORT_OLD = ("notes", "import", GOLDEN / "notes-format-1.json")


def test_an_export_of_format_1_stays_apart_from_other_notes(run, llmmob):
    open_run(run, reviewer="ana").review.change(1, tags=["mine"])
    assert "kept apart" in llmmob(*IMPORT_OLD, "--reviewer", "ana").err
    theirs = {1: ("odd", "time"), 2: ("far",)}
    assert everyone(run) == {"ana": {1: ("mine",)}, "notes-format-1": theirs}
    assert llmmob("notes", "reassign", "notes-format-1", "ana").status == 0
    assert everyone(run) == {"ana": theirs | {1: ("mine", "odd", "time")}}
    open_run(run, reviewer="ana").review.change(1, tags=["one"], note="")
    assert everyone(run)["ana"][1] == ("one",)


@pytest.fixture
def at(monkeypatch, tmp_path):
    """Moves to another person's data folder."""
    return lambda name: monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / name))


def test_two_people_with_one_login_stay_apart_through_every_exchange(run, llmmob, tmp_path, at):
    def send(sender, receiver):
        at(sender)
        llmmob("notes", "export", "-o", tmp_path / f"{sender}.json", "--force")
        at(receiver)
        assert llmmob("notes", "import", tmp_path / f"{sender}.json").status == 0

    for name in ("ana", "ben"):
        at(name)
        for row in (0, 1):
            open_run(run).review.change(row, tags=[name])
    login = open_run(run).review.reviewer
    send("ben", "ana")
    assert everyone(run) == {login: {0: ("ana",), 1: ("ana",)}, "ben": {0: ("ben",), 1: ("ben",)}}
    at("ben")
    open_run(run).review.change(0, tags=["second-thought"])
    open_run(run).review.change(1, tags=[])
    send("ana", "ben")
    assert everyone(run) == {login: {0: ("second-thought",)}, "ana": {0: ("ana",), 1: ("ana",)}}
    send("ben", "ana")
    assert everyone(run) == {login: {0: ("ana",), 1: ("ana",)}, "ben": {0: ("second-thought",)}}


def test_a_backup_is_restored_whole_and_never_undoes_later_work(run, llmmob, tmp_path):
    open_run(run).review.change(0, tags=["a"], note="Mine")
    open_run(run, reviewer="ben").review.change(0, tags=["b"])
    before, backup = everyone(run), tmp_path / "notes.json"
    assert [llmmob("notes", "export", "-o", backup).status for _ in range(2)] == [0, 2]
    default_path().unlink()
    llmmob("notes", "import", backup)
    assert everyone(run) == before
    open_run(run).review.change(0, tags=["c"])
    llmmob("notes", "import", backup)
    assert (stored(run), len(everyone(run))) == ({0: (("c",), "Mine")}, 2)


def test_as_joins_your_notes_from_another_machine(run, llmmob, tmp_path, at):
    open_run(run).review.change(0, tags=["a"], note="There")
    llmmob("notes", "export", tmp_path / "notes.json")
    at("laptop")
    open_run(run, reviewer="ana").review.change(0, tags=["b"], note="Here")
    for _ in range(2):
        llmmob("notes", "import", tmp_path / "notes.json", "--as", "ana")
    where = ("--where", "tag:A note:there reviewer:ana", "--reviewer", "ana")
    (row,) = llmmob("misses", run, *where, "--format", "json").json
    assert (row["tags"], row["note"]) == (["a", "b"], "Here\nThere")


@pytest.mark.parametrize(
    "content",
    [
        "{",
        "[]",
        '{"format": "llmmob-notes", "version": 1, "notes": [3]}',
        '{"format": "llmmob-notes", "version": 2, "notes": [{"answer": 3}]}',
        '{"format": "llmmob-notes", "version": 3, "notes": []}',
    ],
)
def test_a_bad_import_changes_nothing(llmmob, tmp_path, content):
    result = llmmob("notes", "import", write(tmp_path / "notes.json", content))
    assert (result.status, result.err.count("\n"), default_path().exists()) == (2, 1, False)


@pytest.mark.parametrize(
    "damage", [{"tags": "ab"}, {"tags": [1]}, {"note": None}, {"note": "\ud800"}, {"wrong_at": -1}]
)
def test_a_damaged_note_is_named(run, llmmob, tmp_path, damage):
    open_run(run).review.change(0, tags=["a"])
    content = json.loads(llmmob("notes", "export").out)
    content["notes"].append(content["notes"][0] | damage)
    result = llmmob("notes", "import", write(tmp_path / "notes.json", json.dumps(content)))
    assert (result.status, "note 2 is damaged" in result.err) == (2, True)
