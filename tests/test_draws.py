import random
from collections import Counter

import pytest

from llmmob_tui import LlmmobError
from llmmob_tui.filters.matching import select, select_in_order
from tests.support import answers, csv_text, open_run, reasons, write, write_run

ROWS = [(n % 4 + 1, n % 3, [n % 5, 7], f"reason {n}") for n in range(120)]


@pytest.fixture
def study(tmp_path):
    return open_run(write_run(tmp_path / "run", ROWS))


def draw(study, where, wrong_at=None):
    texts = reasons(study.run)
    return [int(texts[row].split()[1]) for row in select_in_order(study, where, wrong_at)]


def test_a_draw_is_the_same_in_every_release(study):
    assert draw(study, "sample:6") == [61, 75, 54, 102, 9, 52]
    assert draw(study, "sample:6,seed=2") == [87, 111, 67, 29, 85, 86]


@pytest.mark.parametrize("more", ["", ",seed=5", ",by=kind"])
def test_a_smaller_draw_is_the_start_of_a_larger(study, more):
    whole = draw(study, f"sample:999{more}")
    assert sorted(whole) == list(range(120)) != whole
    assert all(draw(study, f"sample:{n}{more}") == whole[:n] for n in (1, 7, 50))


def test_a_draw_is_made_from_what_is_left(study):
    rows = select(study, "sample:10 user:2", wrong_at=1).tolist()
    assert len(rows) == 10
    assert rows == sorted(set(rows) & set(select(study, "user:2", wrong_at=1).tolist()))
    assert draw(study, "sample:10 user:2", 1) == draw(study, "user:2 SAMPLE:10", 1)
    assert draw(study, "user:77 sample:10") == []


def test_the_order_of_rows_and_files_takes_no_part(study, tmp_path):
    rows = random.Random(1).sample(ROWS, len(ROWS))
    write(tmp_path / "other" / "b.csv", csv_text(rows[:50]))
    write(tmp_path / "other" / "a.csv", csv_text(rows[50:], lineterminator="\r\n"))
    assert draw(open_run(tmp_path / "other"), "sample:40") == draw(study, "sample:40")


def test_every_sample_is_as_likely_even_among_identical_ones(tmp_path):
    study = open_run(write_run(tmp_path, [(1, 1, [2], "")] * 10 + ROWS[:10]))
    times = Counter(row for n in range(400) for row in select(study, f"sample:5,seed={n}").tolist())
    assert len(times) == 20
    assert 70 < min(times.values()) <= max(times.values()) < 130


def test_a_balanced_draw_gives_each_value_its_turn(study):
    truths = answers(study.run)
    drawn = Counter(truths[row][1] for row in select(study, "sample:9,by=truth"))
    assert drawn == {"0": 3, "1": 3, "2": 3}
    assert Counter(study.run.rank[select(study, "sample:10,by=rank")].tolist()) == {0: 5, 1: 5}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("sample:0", "is written"),
        ("sample:many", "is written"),
        ("sample:5,6", "is written"),
        ("sample:seed=1", "is written"),
        ("sample=5", "colon"),
        ("-sample:5", "negated"),
        ("sample:5 sample:6", "only one"),
        ("sample:5,by=reason", "balanced"),
        ("sample:5,by=kin", "did you mean kind"),
    ],
)
def test_a_wrong_draw_is_explained(study, where, message):
    with pytest.raises(LlmmobError, match=message):
        select(study, where)
