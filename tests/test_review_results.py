"""The summary of a review, agreement between reviewers, and renaming."""

import random
import shutil
import subprocess
import warnings
from dataclasses import replace

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import llmmob_tui
from llmmob_tui.filters.matching import select, select_in_order
from llmmob_tui.output.formats import FORMATS
from llmmob_tui.workspace.review_draw import Scope
from llmmob_tui.workspace.review_round import Round
from tests.support import open_run, write, write_run

ROWS = [(n % 4 + 1, n % 3, [n % 5, 7], f"reason {n}") for n in range(120)]
CODEBOOK = '# Ours\n[codebook]\nhabit = "50% of #1 & co_"  # common\nTime = "Hour"\nfar = "Away"\n'


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", ROWS)


def give(run, tags_by_row, draw="", **options):
    """No tags means that none fits."""
    review = open_run(run, **options).review
    for row, tags in tags_by_row.items():
        mark = replace(review.mark_at(row), tags=tuple(tags), none_fits=not tags, draw=draw)
        review.save(row, mark)


def draw_of(run, where):
    return select_in_order(open_run(run), where, 1).tolist()


def test_the_command_and_the_api_list_the_same_draw_of_misses(run, llmmob):
    listed = llmmob("misses", run, "--where", "sample:25", "--format", "json").json
    frame = llmmob_tui.misses(run, where="sample:25")
    assert [row["reason"] for row in listed] == frame["reason"].tolist()
    assert len(listed) == 25
    assert not frame["user"].is_monotonic_increasing


def test_shares_are_of_the_reviewed_samples(run):
    write(run / "llmmob.toml", CODEBOOK)
    give(run, {0: ["habit", "time"], 1: ["habit"], 2: ["habit"], 3: []})
    give(run, {0: ["far"]}, reviewer="ben")
    frame = llmmob_tui.review_summary(run)
    assert frame[["tag", "samples", "reviewed", "share"]].to_numpy().tolist() == [
        ["habit", 3, 4, 0.75],
        ["time", 1, 4, 0.25],
        ["far", 0, 4, 0],
        ["(none fits)", 1, 4, 0.25],
    ]
    for row in frame.itertuples():
        expected = binomtest(row.samples, 4).proportion_ci(method="wilson")
        assert (row.interval_low, row.interval_high) == pytest.approx(expected, abs=1e-4)
        assert len(select(open_run(run), row.filter)) == row.samples
    assert llmmob_tui.review_summary(run, reviewer="ben")["samples"].tolist() == [1, 0, 0]


@pytest.mark.parametrize("where", ["sample:10", "user:2 sample:10,seed=3", "sample:10,by=truth"])
def test_a_review_is_a_random_draw_only_while_nothing_is_skipped_or_added(run, llmmob, where):
    def is_random(**options):
        return llmmob_tui.review_summary(run, **options)["random_draw"].all()

    rows = draw_of(run, where)
    give(run, {row: ["a"] for row in rows[:6]}, where)
    assert is_random()
    out = " ".join(llmmob("notes", "summary", run).out.split())
    assert ("A random draw of 6 from" in out, "balanced" in out) == (True, "by=" in where)
    give(run, {rows[8]: ["a"]}, where)
    assert not is_random()
    start = where.replace(":10", ":6")
    assert f"--where '{start}'" in " ".join(llmmob("notes", "summary", run).out.split())
    assert is_random(where=start)


def test_a_draw_that_was_tagged_outside_review_mode_is_recognised(run):
    give(run, {row: ["a"] for row in draw_of(run, "sample:5")})
    assert llmmob_tui.review_summary(run)["draw"].tolist() == ["sample:5"]


@pytest.mark.parametrize("seed", range(4))
def test_kappa_equals_scikit_learns(run, seed):
    rng = random.Random(seed)
    write(run / "llmmob.toml", CODEBOOK)
    given = {
        name: {
            row: rng.sample(["habit", "time"], rng.randrange(3))
            for row in rng.sample(range(20), 15)
        }
        for name in ("ana", "ben", "cy")
    }
    for name, tags in given.items():
        give(run, tags, reviewer=name)
    frame = llmmob_tui.review_agreement(run)
    assert len(frame) == 3 * 4
    for row in frame.itertuples():
        a, b = given[row.reviewer_a], given[row.reviewer_b]
        shared = a.keys() & b.keys()
        sides = [[row.tag in (own[n] or ["(none fits)"]) for n in shared] for own in (a, b)]
        with warnings.catch_warnings(action="ignore"):
            expected = cohen_kappa_score(*sides, labels=[False, True])
        assert (row.samples, row.kappa) == (len(shared), pytest.approx(expected, nan_ok=True))


def test_disputes_are_between_judgements(run):
    give(run, {0: ["a"], 1: ["a"], 2: [], 3: ["a"]})
    give(run, {0: ["a"], 1: ["a", "b"], 2: ["a"], 4: ["a"]}, reviewer="ben")
    open_run(run, reviewer="ben").review.change(3, note="Unsure")
    assert select(open_run(run), "is:disputed").tolist() == [1, 2]
    assert set(llmmob_tui.review_agreement(run)["samples"]) == {3}


@pytest.fixture
def reviewed(run):
    write(run / "llmmob.toml", CODEBOOK)
    give(run, {0: ["habit", "time"], 1: ["time"], 2: ["a_b$"], 3: []})
    give(run, {0: ["time"], 1: ["far"]}, reviewer="b&n")
    return run


@pytest.mark.parametrize("action", ["summary", "agree"])
def test_every_format_is_written(reviewed, llmmob, action):
    for name in FORMATS:
        result = llmmob("notes", action, reviewed, "--format", name)
        assert (result.status, "habit" in result.out, result.err) == (0, True, "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("action", ["summary", "agree"])
def test_the_latex_compiles(reviewed, llmmob, tmp_path, action):
    table = llmmob("notes", action, reviewed, "--format", "latex").out
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    write(tmp_path / "paper.tex", f"{start}\n{table}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]


def test_a_tag_is_renamed_and_merged_for_everyone_and_in_the_codebook(
    reviewed, llmmob, monkeypatch
):
    def tags():
        reviews = open_run(reviewed).review.by_reviewer.values()
        return [[marks[row].tags for row in (0, 1)] for marks in reviews]

    monkeypatch.chdir(reviewed)
    assert "renamed time to hour in 3 reviews" in llmmob("notes", "rename", "TIME", "hour").err
    assert tags() == [[("habit", "hour"), ("hour",)], [("hour",), ("far",)]]
    assert (reviewed / "llmmob.toml").read_text() == CODEBOOK.replace("Time", "hour")
    assert "merged hour into habit" in llmmob("notes", "rename", "hour", "habit").err
    assert tags() == [[("habit",), ("habit",)], [("habit",), ("far",)]]
    assert list(open_run(reviewed).options.codebook) == ["habit", "far"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["summary"], "name the run"),
        (["summary", ".", "--where", "user:4"], "none of the samples"),
        (["summary", ".", "-o", "x"], "takes no --output"),
        (["agree", "."], "two reviewers"),
        (["rename", "habbit", "x"], "did you mean habit"),
        (["rename", "habit", "two words"], "one word"),
        (["reassign", "nobody", "x"], "no reviewer"),
    ],
)
def test_a_wrong_call_is_explained(run, llmmob, monkeypatch, words, message):
    monkeypatch.chdir(run)
    assert "has no review" in llmmob("notes", "summary", ".").err
    give(run, {0: ["habit"]})
    result = llmmob("notes", *words)
    assert (result.status, message in result.err) == (2, True)


def test_a_codebook_with_a_wrong_tag_is_refused_with_its_line(run, llmmob):
    write(run / "llmmob.toml", '\n[codebook]\n"two words" = "x"')
    assert "llmmob.toml:3: codebook: 'two words' is no tag" in llmmob("eval", run).err


@pytest.mark.parametrize(
    "where", ["tag:habit", "tag:habit sample:10", "tag:first", "is:none-fits sample:10"]
)
def test_what_a_filter_on_the_review_leaves_of_a_draw_is_no_draw(run, llmmob, where):
    first, *rows = draw_of(run, "sample:10")
    tags = {first: ["first"]} | {row: ["habit"] * (n % 2) for n, row in enumerate(rows)}
    give(run, tags, "sample:10")
    assert not llmmob_tui.review_summary(run, where=where)["random_draw"].any()
    assert "Not a random draw" in llmmob("notes", "summary", run, "--where", where).out
    assert set(llmmob_tui.review_summary(run, where="sample:4")["draw"]) == {"sample:4"}
    assert set(llmmob_tui.review_summary(run, where="is:reviewed")["draw"]) == {"sample:10"}


@pytest.mark.parametrize("word", ["any", "none"])
def test_no_tag_is_given_a_word_of_the_filters_but_a_stored_one_stays(run, llmmob, word):
    row, other = draw_of(run, "sample:2")
    give(run, {row: [word, "habit"]})
    assert "cannot be a tag" in llmmob("notes", "rename", "habit", word.upper()).err
    study = open_run(run)
    with pytest.raises(llmmob_tui.LlmmobError, match="cannot be a tag"):
        study.review.change(other, tags=[word])
    with pytest.raises(llmmob_tui.LlmmobError, match="cannot be a tag"):
        Round(study, None, Scope("sample:2")).judge([word])
    study.review.change(row, tags=[word, "far"])
    assert llmmob("notes", "rename", word, "other").status == 0
    assert open_run(run).review.marks[row].tags == ("far", "other")
