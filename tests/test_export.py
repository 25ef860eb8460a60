"""JSON and CSV of samples are written by column, and must equal what their rows give."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmmob_tui.output import data
from llmmob_tui.output.formats import render
from llmmob_tui.output.marks import _with_key
from llmmob_tui.output.table import Table
from llmmob_tui.tables.samples import samples_table
from tests.support import RUNS, SAMPLES, open_run, write

TEXTS = st.text(st.sampled_from([*"a1 ,\"'\\\r\n\t=+-@＝.\x00\x1b\x7fé\u2028😀"]), max_size=5)
PLACES = st.sampled_from(["1", "-5", "=1+1", 'The "Old" Inn', "Caffè, Roma", "a\\b", "北京"])
SAMPLE = st.fixed_dictionaries(
    {
        "user_id": st.sampled_from(["1", "2", "@me"]),
        "ground_truth": PLACES,
        "prediction": st.lists(PLACES | st.none(), max_size=4),
        "reason": TEXTS,
        "kind": TEXTS,
        "=model": TEXTS,
    }
)


def assert_columns_equal_rows(table):
    by_row = replace(table, fetch=table.fetch.rows)
    for name in ("json", "csv"):
        assert "".join(render(table, name)) == "".join(render(by_row, name))


@settings(max_examples=40)
@given(st.lists(SAMPLE, min_size=1, max_size=8), st.randoms())
def test_any_text_in_any_order(tmp_path_factory, samples, random):
    lines = "\n".join(map(json.dumps, samples))
    study = open_run(write(tmp_path_factory.mktemp("run") / "run.jsonl", lines))
    rows = random.sample(range(len(study.run)), random.randint(0, len(study.run)))
    assert_columns_equal_rows(samples_table(study, np.array(rows, np.int64)))


@pytest.mark.parametrize("path", [RUNS / "top10", SAMPLES / "visitors" / "top5"])
def test_several_pages_with_the_mark_of_aliases(path, monkeypatch):
    monkeypatch.setattr(data, "PAGE", 150)
    monkeypatch.setattr(data, "_CELLS_A_PAGE", 0)
    study = open_run(path)
    assert len(study.run) > 300
    assert_columns_equal_rows(_with_key(samples_table(study, np.arange(len(study.run)))))


CELLS = (
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.just("") | TEXTS.map("x".__add__)
)


@given(st.lists(CELLS, min_size=1, max_size=3))
def test_csv_is_what_the_standard_library_writes(cells):
    row, wanted = {f"c,{index}": cell for index, cell in enumerate(cells)}, io.StringIO()
    csv.writer(wanted).writerows([row, cells])
    assert "".join(render(Table.of_rows("", [], [row]), "csv")) == wanted.getvalue()
