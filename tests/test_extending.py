"""The examples of CONTRIBUTING.md: one entry is all that a field, a metric or a format takes."""

import pytest

import llmmob_tui
from llmmob_tui.analysis.fields.field import Field
from llmmob_tui.analysis.fields.registry import FIELDS
from llmmob_tui.metrics import FAMILIES, Family
from llmmob_tui.model.values import Numbers
from llmmob_tui.reading.formats import FORMAT_OF_SUFFIX, FORMATS, Format
from tests.support import RUNS, write


def test_a_field(monkeypatch):
    field = Field("slots", Numbers, "in the list", lambda s: Numbers(s.run.length), column="slots")
    monkeypatch.setitem(FIELDS, "slots", field)
    run = RUNS / "top10"
    assert llmmob_tui.evaluate(run, where="slots:0")["samples"][0] == 6
    assert llmmob_tui.evaluate(run, by="slots")["samples"].sum() == 488
    assert "slots" in llmmob_tui.fields(run)["field"].tolist()
    assert llmmob_tui.load(run)["slots"].max() >= 10


def test_a_metric(monkeypatch):
    monkeypatch.setitem(FAMILIES, "rbp", Family("RBP", gain=lambda rank: 0.2 * 0.8 ** (rank - 1)))
    scores = llmmob_tui.evaluate(RUNS / "top1", ci=True).iloc[0]
    assert scores["rbp@10_low"] < scores["rbp@10"] == pytest.approx(0.2 * scores["acc@1"])
    assert llmmob_tui.compare(RUNS / "top1", RUNS / "top10")["rbp@10_verdict"][0] == "better"


def test_a_format(monkeypatch, tmp_path):
    own = Format((".psv",), read="csv.delimited:read_csv", peek="csv.header:peek")
    monkeypatch.setitem(FORMATS, "psv", own)
    monkeypatch.setitem(FORMAT_OF_SUFFIX, ".psv", "psv")
    write(tmp_path / "run" / "a.psv", "truth|prediction\n1|1\n2|1\n")
    assert llmmob_tui.evaluate(tmp_path)["acc@1"].tolist() == [0.5]
