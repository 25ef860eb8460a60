"""The report's table and charts."""

import re
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest

from llmmob_tui.analysis import statistics
from llmmob_tui.analysis.slice_accuracy import slice_accuracy
from llmmob_tui.metrics import ACC_1
from llmmob_tui.tables.plots import confusion_map, slice_plots
from tests.support import RUNS, csv_text, open_run, write


def saved_images(page):
    addresses = re.findall(r'href="data:image/svg\+xml,([^"#]*)"', page)
    return [ElementTree.fromstring(unquote(address)) for address in addresses]


def test_a_slice_has_the_interval_that_it_has_alone():
    run = open_run(RUNS / "top10").run
    rows = np.arange(len(run))
    group = np.where(run.user == 0, 2, rows % 2)
    first, _, one_user = slice_accuracy(run, rows, group)
    assert first.accuracy == (run.rank[group == 0] == 1).mean()
    alone = statistics.intervals(run, rows[group == 0], [ACC_1])["acc@1"]
    assert first.interval == pytest.approx(alone, abs=0.01)
    assert one_user.interval is None


def test_a_column_of_the_files_is_a_slice_unless_it_restates_the_score(tmp_path):
    is_hit = [n % 2 == 0 and n % 8 > 0 for n in range(400)]
    rows = [(n // 20, 1, 2 - hit, ("dry", "wet")[n % 2], hit) for n, hit in enumerate(is_hit)]
    write(tmp_path / "run.csv", csv_text(rows, "user_id,ground_truth,prediction,weather,ok\n"))
    (plot,) = slice_plots(open_run(tmp_path))
    assert [(e.label, e.value) for e in plot.estimates] == [("dry", 0.75), ("wet", 0)]


def test_the_confusion_map_accounts_for_every_sample_of_its_places(tmp_path):
    pairs = [(1, 1)] * 3 + [(1, 2), (1, 99), (1, ""), (2, 1), (2, 2)]
    write(tmp_path / "run.csv", csv_text((n, *pair, "") for n, pair in enumerate(pairs)))
    found = confusion_map(open_run(tmp_path))
    assert found.columns == ["1", "2", "another", "no guess"]
    assert found.counts == [[3, 1, 1, 1], [1, 1, 0, 0]]


def test_saved_charts_stand_alone_and_keep_text_as_text(tmp_path, llmmob):
    places = ['</text><script>"#%41', "a&b\x1b"]
    rows = [(n, places[n % 2], repr([places[n % 2]]), "") for n in range(30)]
    write(tmp_path / "run.csv", csv_text(rows))
    page = llmmob("report", tmp_path).out
    assert "<script" not in page
    assert any(places[0] in image.itertext() for image in saved_images(page))


def test_the_report_lays_out_the_table_as_asked(llmmob):
    page = llmmob("report", RUNS, "--metrics", "acc@1", "--percent", "--digits", "1").out
    assert re.search(r"<h2>Table</h2>.*<strong>\d\d\.\d</strong>.*<u>\d\d\.\d</u>", page, re.S)
    assert "<figcaption>Findings" in page
    assert "<h2>Table" not in llmmob("report", RUNS / "top1").out
    refused = llmmob("report", RUNS, "--rows", "modle")
    assert (refused.status, refused.out) == (2, "")


def test_the_report_sums_up_a_review(tmp_path, llmmob):
    write(tmp_path / "run.csv", csv_text((n, n % 3, 0, "why") for n in range(30)))
    assert "habit" not in llmmob("report", tmp_path).out
    review = open_run(tmp_path).review
    for row, tag in ((1, "habit"), (2, "habit"), (4, "habit"), (5, "far")):
        review.save(row, replace(review.mark_at(row), tags=(tag,)))
    assert re.search(r"habit</td>.*>3</td>.*>75\.0%", llmmob("report", tmp_path).out)
