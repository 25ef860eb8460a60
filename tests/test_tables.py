"""The leaderboard, factors, the paper's table and the overlap, on synthetic grids."""

import json
import re
import shutil
import statistics
import subprocess
from pathlib import Path

import numpy as np
import pytest

import llmmob_tui as api
from llmmob_tui import LlmmobError
from llmmob_tui.analysis import same_test_set
from llmmob_tui.model.source import Source
from llmmob_tui.reading.loader import Loader
from llmmob_tui.workspace.factors import path_factors
from tests.support import RUNS, SHARED, csv_text, write

PATTERN = "{dataset}/{model}/seed{seed}"
GENUP = r"(?P<model>[^/]+B)-\w+-(?P<train>\w+)-POI-\w+-(?P<test>\w+)-POI"


def questions(seed, users=20, each=10):
    truths = np.random.default_rng(seed).integers(100, 900, (users, each))
    return [(user, int(truth)) for user in range(users) for truth in truths[user]]


def save(folder, asked, rank_of, depth=5, header="user_id,ground_truth,prediction\n"):
    """`rank_of` gives the slot of the truth from a sample's number, or 0."""
    rows = [
        (user, truth, [truth if slot == rank_of(n) else slot for slot in range(1, depth + 1)])
        for n, (user, truth) in enumerate(asked)
    ]
    cut = 3 - len(header.split(","))
    return write(folder / "run.csv", csv_text((row[cut:] for row in rows), header)).parent


def hits(tenths, other=0):
    """Each user of ten samples has this many hits."""
    return lambda n: 1 if n % 10 < tenths else other


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


@pytest.fixture
def grid(tmp_path):
    tenths = {"base": (1, 2, 3), "big": (6, 7, 8), "small": (3, 4, 5)}
    for number, dataset in enumerate(("nyc", "tky")):
        for model, own in tenths.items():
            for seed, count in enumerate(own if (dataset, model) != ("tky", "small") else ()):
                save(tmp_path / dataset / model / f"seed{seed}", questions(number), hits(count, 2))
    return tmp_path


def test_a_run_with_99_percent_is_ranked_and_a_filter_keeps_the_marks(tmp_path, llmmob):
    asked = questions(0)
    save(tmp_path / "whole", asked, hits(1))
    save(tmp_path / "nearly", asked[:-2], hits(5))
    save(tmp_path / "short", asked[:-3], hits(9))
    for where in ("", "user:<10"):
        board = cells(llmmob("eval", tmp_path, "--format", "markdown", "--where", where).out)
        assert list(board) == ["nearly (2 missing)", "short (unfinished)", "whole"]
        assert ["**" in row["Acc@1"] for row in board.values()] == [True, False, False]
    assert "Against nearly" in llmmob("report", tmp_path).out


def board_of(llmmob, folder, **runs):
    """Each run has more hits than the one before it."""
    for tenths, (name, asked) in enumerate(runs.items(), 1):
        save(folder / name, asked, hits(tenths))
    result = llmmob("eval", folder, "--format", "markdown")
    return {name: "**" in row["Acc@1"] for name, row in cells(result.out).items()}, result.err


def asked_again(asked, stop, count):
    return asked[:stop] + asked[stop - count :]


@pytest.mark.parametrize("in_turns", [False, True])
def test_rows_that_a_job_repeated_do_not_enlarge_the_test_set(tmp_path, llmmob, in_turns):
    asked = questions(0)
    asked = [row for n in range(10) for row in asked[n::10]] if in_turns else asked
    runs = {"a": asked_again(asked, 108, 7), "b": asked_again(asked, 55, 4), "c": asked[:-20]}
    for _ in ("computed", "cached"):
        board, said = board_of(llmmob, tmp_path, **runs, d=asked)
        assert board == {"a": False, "b": False, "c (unfinished)": False, "d": True}
        assert "a: 7 rows more" in said and "b: 4 rows more" in said


def test_the_test_set_keeps_the_rows_that_the_smaller_run_lacks(tmp_path, llmmob):
    asked = questions(0, each=20)
    resumed_twice = asked_again(asked_again(asked, 105, 3), 48, 3)
    board, _ = board_of(llmmob, tmp_path, a=resumed_twice, b=asked[:-1])
    assert board == {"a": False, "b (1 missing)": True}


@pytest.mark.parametrize("lost", [4, 20])
@pytest.mark.parametrize("commute", [False, True])
def test_an_unfinished_majority_is_marked(tmp_path, llmmob, commute, lost):
    asked = [(n % 10, 100 + n // 10 % 2) for n in range(200)] if commute else questions(0)
    board, said = board_of(llmmob, tmp_path, a=asked, b=asked[:-lost], c=asked[:-lost])
    assert (list(board), said) == (["a", "b (unfinished)", "c (unfinished)"], "")


@pytest.mark.parametrize("seed", range(3))
def test_omissions_make_no_other_test_set_but_other_weeks_do(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def weeks():
        places = np.where(rng.random(600) < 0.9, np.arange(600) % 2, rng.integers(2, 9, 600))
        return [(n // 30, 100 + int(place)) for n, place in enumerate(places)]

    asked = weeks()
    for name in "abc":
        save(tmp_path / name, [row for row in asked if rng.random() > 0.1], hits(5))
    save(tmp_path / "d", weeks(), hits(5))
    assert api.table(tmp_path, rows="run")["test_set"].tolist() == [1, 1, 1, 2]


def test_short_lists_keep_their_figures_beside_long_ones(tmp_path, llmmob):
    save(tmp_path / "five", questions(0), lambda n: 4)
    save(tmp_path / "ten", questions(0), lambda n: 8, depth=10)
    board = cells(llmmob("eval", tmp_path, "--format", "markdown").out)
    assert (board["five"]["MRR@10"], board["ten"]["MRR@10"]) == ("**0.2500**@5", "0.1250")
    assert all(all(row.values()) for row in board.values())


def test_a_metric_without_a_cutoff_follows_the_lists(tmp_path, llmmob):
    five = save(tmp_path / "five", questions(0), hits(2, 4))
    three = save(tmp_path / "three", questions(0), hits(2, 4), depth=3)
    table = cells(llmmob("table", tmp_path, "--metrics", "mrr,mrr@5", "--format", "markdown").out)
    assert list(table["five"].items())[1:] == [("MRR@5", "**0.4000**")]
    assert "MRR@10" in llmmob("table", tmp_path, "--metrics", "mrr@10").out
    assert "NDCG@4" in llmmob("table", tmp_path, "--metrics", "ndcg", "--k", "1,4").out
    page = llmmob("report", tmp_path, "--metrics", "mrr").out
    assert "MRR@5" in page and "MRR@10" not in page
    gate = llmmob("compare", five, three, "--metrics", "mrr", "--fail-if-worse")
    assert gate.status == 3 and "at MRR@5: 0.2000 against 0.4000" in gate.err


def test_plain_eval_marks_a_run_that_is_short_of_its_dataset(samples, llmmob):
    run = samples / "results" / "synthetic" / "top1"
    assert not llmmob("eval", run, "--format", "json").json[0]["unfinished"]
    last = max(run.glob("*.csv"))
    lost = llmmob("eval", last, "--format", "json").json[0]["samples"]
    last.unlink()
    (row,) = llmmob("eval", run, "--format", "json").json
    assert (row["unfinished"], row["missing"]) == (True, lost)
    assert "top1 (unfinished)" in llmmob("eval", run).out


def test_test_sets_are_found_without_pairing_all_with_all(tmp_path, llmmob, monkeypatch):
    for number in range(40):
        asked = questions(number, users=3)
        save(tmp_path / f"{number}a", asked, hits(1))
        save(tmp_path / f"{number}b", asked[: 3 + number % 20], hits(1))
    pairs, pair = [], same_test_set.pair
    monkeypatch.setattr(same_test_set, "pair", lambda a, b: pairs.append(1) or pair(a, b))
    rows = llmmob("eval", tmp_path, "--ci", "--format", "json").json
    assert [row["test_set"] for row in rows] == [n // 2 + 1 for n in range(80)]
    assert len(pairs) < 50


@pytest.mark.parametrize(
    ("name", "pattern", "factors"),
    [
        ("nyc/gpt/seed1", PATTERN, {"dataset": "nyc", "model": "gpt", "seed": "1"}),
        ("seed1", PATTERN, {"dataset": "nyc", "model": "gpt", "seed": "1"}),
        ("nyc/gpt/seed1", "{dataset}/*/*/", {"dataset": "nyc"}),
        ("nyc/gpt/seed1", r"^(?<dataset>\w+)/", {"dataset": "nyc"}),
        ("nyc/gpt/seed1", "{model}/fold{fold}", {}),
        ("gpt/seed1", None, {"level1": "gpt", "level2": "seed1"}),
    ],
)
def test_factors_of_a_path(name, pattern, factors):
    assert path_factors(Source(Path("/results/nyc/gpt/seed1"), name), pattern) == factors


def test_a_template_leaves_out_a_files_suffix_but_not_a_version():
    for name in ("gpt-3.5", "gpt-3.5.CSV", "gpt-3.5.jsonl.gz"):
        assert path_factors(Source(Path("/r") / name, name), "{model}") == {"model": "gpt-3.5"}


def test_the_leaderboard_shows_factors_and_filters_on_them(grid, llmmob):
    call = "eval", grid, "--factors", PATTERN, "--where", "model:big,small -dataset:tky seed:>0"
    rows = llmmob(*call, "--format", "json").json
    assert [row["run"] for row in rows] == [
        f"nyc/{model}/seed{seed}" for model in ("big", "small") for seed in (1, 2)
    ]
    assert llmmob(*call).out.split()[:4] == ["Dataset", "Model", "Seed", "Samples"]


def test_replicates_give_a_mean_and_a_sample_deviation(grid, llmmob):
    call = "table", grid, "--factors", PATTERN, "--rows", "model", "--across", "dataset"
    found = llmmob(*call, "--metrics", "acc@1,mrr@5", "--format", "json").json
    assert len(found) == 5
    assert found[0]["factors"] == {"model": "base", "dataset": "nyc"}
    assert found[0]["runs"] == 3
    assert found[0]["metrics"] == pytest.approx({"acc@1": 0.2, "mrr@5": 0.6})
    assert found[0]["sd"]["acc@1"] == pytest.approx(statistics.stdev([0.1, 0.2, 0.3]))
    shown = cells(llmmob(*call, "--percent", "--digits", "1", "--format", "markdown").out)
    assert [row["nyc Acc@1"] for row in shown.values()] == [
        "20.0 ± 10.0",
        "**70.0** ± 10.0",
        "<ins>40.0</ins> ± 10.0",
    ]
    assert shown["small"]["tky Acc@1"] == "–"
    assert llmmob("table", grid, "--factors", PATTERN).out == llmmob(*call).out


def test_labels_name_and_order(grid, llmmob):
    labels = '[labels]\ntky = "Tokyo"\nsmall = "Small & fast"\nmodel = "LLM"\n'
    write(grid / "llmmob.toml", f'factors = "{PATTERN}"\n{labels}')
    latex = llmmob("table", grid, "--metrics", "acc@1,f1", "--format", "latex").out
    assert r" & \multicolumn{2}{c}{Tokyo} & \multicolumn{2}{c}{nyc} \\" in latex
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5}" in latex
    assert re.findall(r"^(LLM|Small \\& fast|base) &", latex, re.M) == [
        "LLM",
        r"Small \& fast",
        "base",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rows": "model"}, "different test sets, and cannot be averaged; add dataset"),
        ({"rows": "modle"}, "did you mean model"),
        ({"rows": "model", "across": "model"}, "used once"),
        ({"metrics": "acc@0"}, "whole number from 1"),
        ({"metrics": "km"}, "--places"),
        ({"against": "seed=0"}, "among the rows"),
        ({"against": "model=none"}, "choose from base, big, small"),
        ({"against": "dataset=nyc"}, "no other run is on a test set"),
        ({"baselines": "markvo"}, "did you mean markov"),
        ({"factors": "{a}/x/{b}"}, "fits no run"),
        ({"factors": "(?P<a>"}, "not a valid pattern"),
        ({"where": "model:other"}, "no run matches"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(grid, options, cause):
    with pytest.raises(LlmmobError, match=cause):
        api.table(grid, **{"factors": PATTERN} | options)


def test_an_unfinished_replicate_stays_out_of_the_mean_unless_samples_are_shared(grid):
    save(grid / "nyc" / "base" / "seed0", questions(0)[:55], hits(10))
    alone = api.table(grid, factors=PATTERN).iloc[0]
    assert (alone["runs"], alone["acc@1"]) == (2, pytest.approx(0.25))
    shared = api.table(grid, factors=PATTERN, shared=True)
    assert shared["samples"].tolist() == [55, 200, 55, 200, 55]
    assert shared["acc@1"][0] == pytest.approx((55 + 12 + 18) / 3 / 55)


def test_the_mean_over_users_is_scored_and_tested(tmp_path):
    asked = [*questions(0, users=1, each=100), *questions(1, users=9, each=1)[1:]]
    save(tmp_path / "busy", asked, lambda n: n < 100)
    save(tmp_path / "rest", asked, lambda n: n >= 100)
    found = api.table(tmp_path, mean="users", against="level1=busy")
    assert found["acc@1"].tolist() == pytest.approx([1 / 9, 8 / 9])
    assert found["against_acc@1_p"][1] == pytest.approx(20 / 512)
    assert api.table(tmp_path, against="level1=busy")["against_acc@1_p"][1] > 0.5


def test_differences_are_tested_as_compare_tests_them():
    found = api.table(RUNS, metrics="acc@1,f1", against="level1=top10").set_index("level1")
    compared = api.compare(RUNS / "top10", RUNS / "top1", RUNS / "top10_wot").set_index("b")
    for run in compared.index:
        for figure in ("acc@1_difference", "f1_difference", "acc@1_p", "f1_p"):
            assert found[f"against_{figure}"][run] == pytest.approx(compared[figure][run], abs=0.02)


def test_replicates_are_tested_together(grid, llmmob):
    call = "table", grid, "--factors", PATTERN, "--against", "model=base", "--metrics", "acc@1,f1"
    shown = llmmob(*call, "--where", "-seed:0").out
    assert "+0.5000***" in shown
    assert "+0.2000***" in shown


def test_baselines_are_rows_and_references():
    found = api.table(RUNS, baselines=["same-time"], against="markov").set_index("level1")
    markov = api.compare("markov", RUNS / "top1").iloc[0]
    assert list(found.index[-2:]) == ["same-time", "markov"]
    assert found["acc@1"]["markov"] == markov["acc@1_a"]
    assert found["against_acc@1_difference"]["top1"] == pytest.approx(markov["acc@1_difference"])


def test_overlap_counts_each_set_of_runs(tmp_path, llmmob):
    asked = questions(0)
    save(tmp_path / "a", asked, hits(2))
    save(tmp_path / "b", asked, hits(3, 2))
    save(tmp_path / "c", asked[:100], lambda n: n % 10 in (0, 9))
    rows = llmmob("overlap", tmp_path, "--format", "json").json
    counts = {"".join(row["right"]): row["samples"] for row in rows}
    assert counts == {"": 60, "abc": 10, "ab": 10, "b": 10, "c": 10}
    assert rows[0]["oracle"] == pytest.approx(0.4)
    assert api.overlap(tmp_path, right_at=2)["oracle"][0] == 1
    call = "overlap", tmp_path, "--show", "samples", "--format", "json", "--where"
    only_c = llmmob(*call, "right:3").json
    assert [row["position"] for row in only_c] == [9] * 10
    assert [answer["rank"] for answer in only_c[0]["answers"]] == [None, 2, 1]
    assert len(llmmob(*call, "right:none").json) == len(llmmob(*call, "right_runs:0").json) == 60
    other = save(tmp_path / "other", questions(1), hits(1))
    assert "no test set in common" in llmmob("overlap", tmp_path / "a", other).err


def test_the_overlap_of_three_published_runs(expected):
    geolife = SHARED / "llm-mob" / "results" / "geolife"
    found = api.overlap(geolife / "top10", geolife / "top10_wot", SHARED / "gpt-4o-mini")
    assert [(len(right), n) for right, n in found[["right", "samples"]].to_numpy()[:3]] == [
        (0, 1858),
        (3, 976),
        (1, 308),
    ]


def overfull_boxes(folder, tables):
    body = "\n".join(tables)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write(folder / "paper.tex", f"{start}\n{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-1500:]
    return re.findall("Overfull.*", done.stdout)


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@needs_latex
def test_wide_and_long_tables_fit_the_page(grid, llmmob):
    for seed in range(50):
        save(grid / "nyc" / ("AVeryLongModelName" * 4) / f"seed{seed}", questions(0), hits(1), 10)
    table = "table", grid, "--factors", PATTERN
    calls = [
        table,
        (*table, "--metrics", "acc@1,acc@5,acc@10,f1,mrr,ndcg", "--against", "model=base"),
        (*table, "--rows", "seed", "--across", "dataset,model", "--where", "-model:/Long/"),
        ("eval", grid),
        ("eval", RUNS, "--ci"),
        ("misses", RUNS / "top10", "--limit", "40"),
    ]
    tables = [llmmob(*call, "--format", "latex").out for call in calls]
    assert all("tabular" in table for table in tables)
    assert overfull_boxes(grid, tables) == []


@pytest.mark.parametrize(
    "options",
    [
        ["--where", "user:<5"],
        ["--where", "-reason:x", "--ci"],
        ["--where", "user:1", "--by", "rank"],
    ],
)
def test_a_filter_reads_each_run_once(options, llmmob, monkeypatch):
    read, load = [], Loader.load
    monkeypatch.setattr(Loader, "load", lambda *a, **k: read.append(a[1].path) or load(*a, **k))
    assert llmmob("eval", RUNS, *options).status == 0
    assert len(read) == len(set(read)) > 1


def test_a_filter_on_what_only_some_runs_state(tmp_path):
    for name, stated in {"a": {"model": "big"}, "b": {"model": "small"}, "c": {}}.items():
        rows = [{"user_id": u, "ground_truth": t, "prediction": [t]} for u, t in questions(0)]
        write(tmp_path / name / "run.json", json.dumps(stated | {"results": rows}))
    found = api.evaluate(tmp_path, where="-model:small user:3")
    assert found[["run", "samples"]].values.tolist() == [["a", 10], ["c", 10]]
    assert api.evaluate(tmp_path, where="model:small")["run"].tolist() == ["b"]


def test_a_single_guess_is_not_averaged_into_a_larger_cut_off(tmp_path, llmmob):
    save(tmp_path / "a" / "seed1", questions(0), hits(2), depth=1)
    for name in ("a/seed2", "b/seed1", "b/seed2"):
        save(tmp_path / name, questions(0), hits(2, 3))
    words = "--factors", "{model}/seed{seed}", "--format", "markdown"
    table = cells(llmmob("table", tmp_path, *words).out)
    assert (table["a"]["Acc@5"], table["b"]["Acc@5"]) == ("–", "1.0000 ± 0.0000")


def test_one_places_file_for_two_test_sets_is_pointed_out(grid, tmp_path_factory, llmmob):
    lines = "".join(f"{n},{40 + n / 1000},-74.{n}\n" for n in range(900))
    places = write(tmp_path_factory.mktemp("p") / "places.csv", f"id,lat,lon\n{lines}")
    for folder, is_shared in ((grid, True), (grid / "nyc", False)):
        printed = llmmob("table", folder, "--places", places, "--metrics", "km").out
        assert ("share a places file" in printed) == is_shared


def test_a_seed_column_makes_replicates(tmp_path, llmmob):
    rows = [
        (model, seed, user, truth, truth if n % 10 < tenths + seed else 1)
        for model, tenths in (("base", 1), ("big", 5))
        for seed in (1, 3)
        for n, (user, truth) in enumerate(questions(0))
    ]
    write(tmp_path / "all.csv", csv_text(rows, "model,seed,user_id,ground_truth,prediction\n"))
    printed = llmmob("table", tmp_path, "--format", "markdown").out
    assert cells(printed)["big"]["Acc@1"] == "**0.7000** ± 0.1414"
    assert "2 runs that differ in seed." in printed
    assert "Not every" not in printed


def test_the_published_grid_of_cities(expected):
    found = api.table(SHARED / "genup", factors=GENUP, rows="model,train", across="test")
    scores = found.set_index(["model", "train", "test"])["acc@1"]
    assert len(scores) == 8
    for path in (SHARED / "genup" / "results").iterdir():
        stored = json.loads(path.read_text())["accuracy"]
        assert scores[re.match(GENUP, path.name).groups()] == pytest.approx(stored)


def test_test_sets_at_different_depths_go_across(tmp_path):
    save(tmp_path / "a", questions(1), hits(2))
    save(tmp_path / "b" / "deeper", questions(2), hits(4))
    assert api.table(tmp_path)["acc@1"].tolist() == pytest.approx([0.2, 0.4])
    save(tmp_path / "c", questions(1), hits(3))
    assert sorted(api.table(tmp_path)["acc@1"]) == pytest.approx([0.2, 0.3, 0.4])
