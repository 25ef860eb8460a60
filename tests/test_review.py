import errno
import os
import random
import signal
import sqlite3
import stat
import subprocess
import sys

import pytest

from llmmob_tui import LlmmobError
from llmmob_tui.filters.matching import select
from llmmob_tui.review.marks import tags_in
from llmmob_tui.review.store import default_path
from tests.support import PROJECT, csv_text, open_run, reasons, write, write_run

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


def test_a_tag_is_found_however_its_accents_are_typed(run):
    study = open_run(run)
    study.review.change(0, tags=tags_in("Cafe\u0301"))
    assert select(study, "tag:cafe\u0301").tolist() == select(study, "tag:café").tolist() == [0]


def notes_by_reason(run):
    study = open_run(run)
    return {reasons(study.run)[row]: mark.note for row, mark in study.review.marks.items()}


@pytest.mark.parametrize("seed", range(5))
def test_marks_follow_rows_that_are_shuffled_removed_and_split(tmp_path, seed):
    rng = random.Random(seed)
    rows = [(n % 3, n % 2, [1, n % 4], f"reason {n}") for n in range(60)]
    study = open_run(write_run(tmp_path / "run", rows))
    for row in rng.sample(range(60), 20):
        study.review.change(row, note=reasons(study.run)[row])
    before, kept = notes_by_reason(tmp_path / "run"), rng.sample(rows, 50)
    write(tmp_path / "other" / "a.csv", csv_text(kept[:20]))
    write(tmp_path / "other" / "b.csv", csv_text(kept[20:]))
    expected = {row[3]: row[3] for row in kept if row[3] in before}
    assert notes_by_reason(tmp_path / "other") == expected
    assert len(open_run(tmp_path / "other").review.lost) == 20 - len(expected)


def without_reasons(seed):
    rng = random.Random(seed)
    return [(1, rng.randrange(3), [rng.randrange(3)], "") for _ in range(200)]


@pytest.mark.parametrize("gone", [0, 40, 97, 103, 150])
def test_identical_answers_are_told_apart_by_their_neighbours(tmp_path, gone):
    rows, marked = without_reasons(0), [40, 41, 100, 120, 199]
    review = open_run(write_run(tmp_path, rows)).review
    for row in marked:
        review.change(row, note=str(row))
    # Row 97 is identical to these two, and what is stored fits their own removal as well.
    lost = [41, 100] if gone == 97 else [gone]
    expected = {row - (row > gone): ((), str(row)) for row in marked if row not in lost}
    assert stored(write_run(tmp_path, rows[:gone] + rows[gone + 1 :])) == expected


def test_marks_without_reasons_follow_a_sort_but_not_into_another_run(tmp_path):
    rows = without_reasons(0)
    open_run(write_run(tmp_path / "a", rows)).review.change(100, note="mine")
    order = sorted(range(200), key=lambda row: rows[row][1])
    assert list(stored(write_run(tmp_path / "a", [rows[n] for n in order]))) == [order.index(100)]
    other = open_run(write_run(tmp_path / "b", without_reasons(1))).review
    assert (other.marks, other.lost) == ({}, [])


def test_aliases_hide_no_mark(run):
    open_run(run).review.change(2, tags=["odd"])
    write(run / "llmmob.toml", '[aliases]\n5 = "4"')
    assert (open_run(run).run.rank[2], stored(run)) == (1, {2: (("odd",), "")})


def test_notes_on_changed_answers_are_mentioned_and_listed(run, llmmob, tmp_path):
    open_run(run).review.change(1, tags=["odd"], note="Look")
    other = write_run(tmp_path / "other", [(2, 1, [7], "another model")])
    write_run(run, [ROWS[0], (2, 1, [2, 1], "asked again")])
    result = llmmob("misses", run)
    assert (result.status, "1 answer that changed" in result.err) == (0, True)
    assert llmmob("misses", other).err == ""
    assert llmmob("notes", "lost", run, "--format", "json").json == [
        {"user": "2", "truth": "1", "reviewer": open_run(run).review.reviewer}
        | {"tags": ["odd"], "note": "Look"}
    ]


def test_a_locked_store_is_read_and_loses_no_change(run, llmmob):
    review = open_run(run).review
    review.change(0, tags=["a"])
    holder = sqlite3.connect(default_path(), isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    for note in ("One", "Two"):
        review.change(1, note=note)
    result = llmmob("misses", run, "--format", "json")
    assert "cannot be locked" in result.err
    assert [(row["tags"], row["note"]) for row in result.json[:2]] == [(["a"], ""), ([], "Two")]
    assert '"Two"' in llmmob("notes", "export").out
    holder.close()
    waiting = {path: path.read_bytes() for path in default_path().parent.glob("*/*.json")}
    review.change(1, note="Three")
    assert (len(waiting), review.remarks, any(map(os.path.exists, waiting))) == (2, [], False)
    for path, content in waiting.items():
        write(path, content)  # As after a kill between the commit and their removal.
    assert stored(run) == {0: (("a",), ""), 1: ((), "Three")}


def closed_folder(monkeypatch):
    """Permissions do not bind root, whom tests may run as."""
    real = os.stat

    def refuse(path, **options):
        if str(path) == str(default_path()):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, **options)

    monkeypatch.setattr(os, "stat", refuse)


def unmounted_folder(monkeypatch):
    default_path().parent.parent.mkdir()
    default_path().parent.symlink_to("nowhere")


@pytest.mark.parametrize(
    "spoil", [closed_folder, unmounted_folder, lambda _: write(default_path().parent, "a file")]
)
def test_an_unreadable_folder_is_no_empty_store(run, llmmob, monkeypatch, tmp_path, spoil):
    spoil(monkeypatch)
    result = llmmob("notes", "export", "-o", tmp_path / "backup.json")
    assert (result.status, (tmp_path / "backup.json").exists()) == (2, False)
    assert "cannot use the notes" in result.err
    assert llmmob("misses", run, "--where", "tag:none").status == 2


@pytest.mark.parametrize("places", [2, 3, 30])
@pytest.mark.parametrize("change", ["cut", "sorted and cut", "shuffled", "shuffled and cut"])
def test_a_mark_without_a_reason_never_goes_to_an_identical_answer(tmp_path, places, change):
    rng, header = random.Random(places), "user_id,truth,prediction,step\n"
    rows = [(n // 60, rng.randrange(places), [rng.randrange(2)], n) for n in range(240)]
    review = open_run(write(tmp_path / "a.csv", csv_text(rows, header))).review
    for row in range(0, 240, 3):
        review.change(row, note=str(row))
    for _ in range(5):
        kept = [row for row in rows if "cut" not in change or rng.random() > 0.1]
        kept = rng.sample(kept, len(kept)) if "shuffled" in change else kept
        kept = sorted(kept, key=lambda row: row[1]) if "sorted" in change else kept
        review = open_run(write(tmp_path / "a.csv", csv_text(kept, header))).review
        assert [kept[row][3] for row in review.marks] == [
            int(m.note) for m in review.marks.values()
        ]
        assert len(review.marks) + len(review.lost) == 80


def test_marks_without_reasons_stay_while_a_commuters_file_grows(tmp_path):
    rows = [(1, n % 2, [0], "") for n in range(60)]
    for size in (1, 5, 30):
        open_run(write_run(tmp_path, rows[:size])).review.change(size - 1, note=str(size))
    assert stored(write_run(tmp_path, rows)) == {n - 1: ((), str(n)) for n in (1, 5, 30)}
