import os
import stat
import subprocess

import pytest

from llmmob_tui.reading import cache, file_states, loader
from tests.support import COMMAND, csv_text, let_clock_tick, write, write_run


@pytest.fixture
def run(tmp_path):
    write_run(tmp_path, [(1, 1, 1, ""), (2, 1, 2, "")])
    let_clock_tick()
    return tmp_path


@pytest.fixture
def score(run, llmmob, monkeypatch):
    """Gives Acc@1, and whether the files were read for it."""
    loads, load = [], loader.Loader.load
    monkeypatch.setattr(loader.Loader, "load", lambda *args: loads.append(1) or load(*args))

    def call(*options):
        loads.clear()
        return llmmob("eval", run, "--format", "json", *options).json[0]["metrics"]["acc@1"], bool(
            loads
        )

    return call


def test_unchanged_files_are_not_read_again(score):
    assert [score(), score(), score("--k", "1,3"), score("--no-cache")] == [
        (0.5, True),
        (0.5, False),
        (0.5, False),
        (0.5, True),
    ]


def test_no_cache_writes_nothing(score):
    score("--no-cache")
    assert not cache.folder().exists()


def rewrite_in_place(run):
    before = (run / "02.csv").stat()
    write(run / "02.csv", csv_text([(2, 1, 1, "")]))
    os.utime(run / "02.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (run / "02.csv").stat().st_size == before.st_size


@pytest.mark.parametrize(
    ("change", "accuracy"),
    [
        (lambda run: write_run(run, [(3, 1, 2, ""), (3, 1, 2, "")]), 0.25),
        (lambda run: (run / "02.csv").unlink(), 1),
        (rewrite_in_place, 1),
    ],
)
def test_a_change_is_seen(run, score, change, accuracy):
    score()
    change(run)
    assert score() == (accuracy, True)


def test_a_file_that_changes_during_the_read_is_not_cached(run, score, monkeypatch):
    build = file_states._build
    with monkeypatch.context() as patch:
        patch.setattr(file_states, "_build", lambda *args: rewrite_in_place(run) or build(*args))
        assert score() == (0.5, True)
    assert cache.usage()[0] == 0
    assert score() == (1, True)


def test_other_code_or_other_columns_compute_anew(score, monkeypatch):
    score()
    assert score("--columns", "truth=user_id") == (1, True)
    monkeypatch.setattr(cache, "_code_version", lambda: b"next release")
    assert score() == (0.5, True)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data.replace(b'"1": 1', b'"1": 9')]
)
def test_a_damaged_entry_only_costs_time(score, damage):
    score()
    (entry,) = cache.folder().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [score(), score()] == [(0.5, True), (0.5, False)]


def test_a_cache_that_cannot_be_written_only_costs_time(score):
    write(cache.folder(), "a file where the folder should be")
    assert [score(), score()] == [(0.5, True)] * 2


def test_a_full_disk_only_costs_time(run):
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *COMMAND, "eval", run]
    outputs = [
        subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2)
    ]
    assert all("0.5000" in output for output in outputs)


def test_the_cache_is_private_bounded_and_can_be_cleared(score, llmmob, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    for role in ("truth=user_id", "prediction=user_id", "sample=reason"):
        score("--columns", role)
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (cache.folder(), *cache.folder().iterdir())
    ]
    assert modes == [0o700, 0o600, 0o600]
    assert "0 entries" in llmmob("cache", "clear").out


def test_processes_share_it(run):
    processes = [
        subprocess.Popen([*COMMAND, "eval", run], stdout=subprocess.PIPE) for _ in range(4)
    ]
    (output,) = {process.communicate()[0] for process in processes}
    assert b"0.5000" in output
