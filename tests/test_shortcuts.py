"""Each shortcut gives what the plain way does, and spares the work that it is there to spare."""

import json
import shutil
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.model import columnar, keys
from llmmob_tui.model.ids import clean_id, clean_place
from llmmob_tui.model.source import Source
from llmmob_tui.model.vocabulary import cleaned
from llmmob_tui.reading import bitmaps, fingerprints, jobs, loader
from llmmob_tui.reading.cells import Request
from llmmob_tui.reading.columns import result_schema
from llmmob_tui.reading.content import continued, read_blocks
from llmmob_tui.reading.csv import stays
from llmmob_tui.reading.files import File
from llmmob_tui.settings.options import Options
from llmmob_tui.workspace.core import Workspace
from tests.support import HEADER, RUNS, answers, csv_text, open_run, write


@given(st.binary(max_size=300), st.sampled_from([64, 1 << 20]))
def test_bitmaps_find_what_flatnonzero_finds(content, stretch):
    data = np.frombuffer(content, np.uint8) % 5
    with patch.object(bitmaps, "_STRETCH", stretch):
        zeros, threes = bitmaps.bitmaps_of(data, b"\0\3")
    assert bitmaps.positions_in(zeros).tolist() == np.flatnonzero(data == 0).tolist()
    expected = np.flatnonzero(data == 3)
    left = bitmaps.without(threes, expected[::3])
    assert bitmaps.positions_in(left).tolist() == np.delete(expected, slice(0, None, 3)).tolist()


@given(st.lists(st.tuples(st.integers(0, 130), st.sets(st.integers(0, 130), max_size=3))))
def test_the_first_true_place_is_found_in_stretches_of_any_length(stretches):
    flags = [[at in true for at in range(size)] for size, true in stretches]
    offsets = columnar.offsets_of(np.array([len(own) for own in flags], np.int64))
    found = columnar.first_true(
        np.array([flag for own in flags for flag in own], np.bool_), offsets
    )
    assert found.tolist() == [own.index(True) + 1 if any(own) else 0 for own in flags]


@pytest.mark.parametrize("clean", [clean_id, clean_place])
@given(st.lists(st.text("01e+.-_/:na' \n\u212a１", max_size=5)))
def test_plain_ids_need_no_cleaning(clean, texts):
    texts = [*texts, "nan", "-", "1\u212a", "1\n", *(f"s{number}" for number in range(30))]
    found = columnar.take(*cleaned(columnar.strings(texts), clean))
    assert found.to_pylist() == list(map(clean, texts))


@given(st.lists(st.text("ab1", max_size=6), min_size=1))
def test_a_fingerprint_does_not_depend_on_its_neighbours(texts):
    alone = [fingerprints.of_texts(columnar.strings([text]))[0] for text in texts]
    assert fingerprints.of_texts(columnar.strings(texts)).tolist() == alone
    assert len(set(alone)) == len(set(texts))


def test_window_hashes_run_on_across_stretches(monkeypatch):
    items = np.random.default_rng(0).integers(0, 9, 100)
    whole = keys.window_hashes(items, 16).tolist()
    monkeypatch.setattr(keys, "_STRETCH", 7)
    assert keys.window_hashes(items, 16).tolist() == whole


def test_the_rest_of_a_block_leads_the_next(tmp_path):
    content = bytes(range(100))
    blocks = read_blocks(File.at(str(write(tmp_path / "a.csv", content))), size=30)
    seen = [next(blocks)]
    while block := continued(seen[-1][-5:], blocks):
        seen.append(block)
    assert all(a[-5:] == b[:5] for a, b in pairwise(seen))
    assert seen[0] + b"".join(block[5:] for block in seen[1:]) == content


def test_only_an_unfinished_run_needs_more_than_the_test_file(samples, llmmob, monkeypatch):
    read, read_cells = [], stays._read_cells
    monkeypatch.setattr(
        stays, "_read_cells", lambda file, how: read.append(file.name) or read_cells(file, how)
    )
    run = shutil.copytree(RUNS / "top10", samples / "results" / "synthetic" / "copy")
    assert not llmmob("eval", run, "--format", "json").json[0]["unfinished"]
    assert read == ["synthetic_test.csv"]
    (run / "20.csv").unlink()
    assert llmmob("eval", run, "--format", "json").json[0]["unfinished"]


@pytest.mark.parametrize("job_size", [0, 700, 1 << 20])
def test_a_run_does_not_depend_on_which_blocks_share_a_job(tmp_path, monkeypatch, job_size):
    rng = np.random.default_rng(0)

    def rows(user, count):
        truths = ["" if row == 3 else int(rng.integers(9)) for row in range(count)]
        return [(user, truth, rng.integers(0, 9, 3).tolist(), 'a "b"\nc') for truth in truths]

    for user in range(12):
        write(tmp_path / f"{user}.csv", csv_text(rows(user, 60 if user % 5 == 0 else 5)))
    records = (dict(zip(HEADER.strip().split(","), row, strict=True)) for row in rows(20, 60))
    write(tmp_path / "3b.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))

    def read():
        run = open_run(tmp_path).run
        scored = Workspace(tmp_path).load(Source(tmp_path, ""), details=False)
        columns = (scored.rank, scored.line, scored.answer, scored.file_offsets)
        return answers(run), scored.problems, [column.tolist() for column in columns]

    expected = read()
    assert len(expected[1]) == 13
    monkeypatch.setattr(jobs, "BLOCK_SIZE", 300)
    monkeypatch.setattr(loader, "block_size_for", lambda *_: 300)
    for name in ("_SMALLEST_JOB", "_LARGEST_JOB"):
        monkeypatch.setattr(jobs, name, job_size)
    assert read() == expected


def test_users_are_numbered_by_file_though_an_odd_file_is_read_first(tmp_path):
    for user in (1, 2, 3):
        text = csv_text([(user, 5, [5], "r")])
        write(tmp_path / f"{user}.csv", text.rstrip() if user == 3 else text)
    run = open_run(tmp_path).run
    assert (run.user.tolist(), run.users.array.to_pylist()) == ([0, 1, 2], ["1", "2", "3"])


def test_only_cells_of_one_header_and_of_little_text_are_joined(tmp_path, monkeypatch):
    def parts():
        files = [File.at(str(path)) for path in sorted(tmp_path.iterdir())]
        reading = jobs.Pass(Request(result_schema(Options()), False, block_size=90), files)
        pieces = [own for found in reading.results(dict.fromkeys(files)) for own in found]
        return len({piece.part for piece in pieces})

    for user, header in enumerate([HEADER] * 4 + [HEADER.replace("user_id", "uid")] * 2):
        for half in "ab":
            write(tmp_path / f"{user}{half}.csv", csv_text([(user, 5, [5], "r")], header))
    assert parts() == 2
    monkeypatch.setattr(jobs, "_MOST_CELL_BYTES", 20)
    assert parts() == 3
