"""Under a filter, runs are scored and tested on samples that compare. The runs are synthetic."""

import numpy as np
import pandas as pd
import pytest

import llmmob_tui as api
from llmmob_tui import LlmmobError


def answers(seed, share, users=20, each=30):
    """Without ids, so that only the order of rows pairs them."""
    size = users * each
    truth = np.random.default_rng(0).integers(100, 106, size)
    is_hit = np.random.default_rng(seed).random(size) < share
    return pd.DataFrame(
        {
            "user_id": np.arange(size) // each,
            "ground_truth": truth,
            "prediction": [
                [t if hit else 7, 8] for t, hit in zip(truth.tolist(), is_hit, strict=True)
            ],
            "third": np.arange(size) % 3,
        }
    )


def save(folder, **runs):
    for name, frame in runs.items():
        (folder / name).mkdir()
        frame.to_csv(folder / name / "run.csv", index=False)
    return folder


def words(text):
    return " ".join(text.split())


@pytest.fixture
def runs(tmp_path):
    return save(tmp_path, a=answers(1, 0.3), b=answers(2, 0.7))


@pytest.mark.parametrize("shared", [False, True])
def test_a_table_scores_and_tests_one_draw(runs, shared):
    a, b = api.table(runs, where="sample:100", against="level1=a", shared=shared).to_dict("records")
    assert (a["samples"], b["samples"], b["paired"]) == (100, 100, 100)
    assert b["against_acc@1_difference"] == pytest.approx(b["acc@1"] - a["acc@1"])
    assert b["against_acc@1_p"] < 0.01
    assert api.evaluate(runs, where="sample:100")["acc@1"].tolist() == [a["acc@1"], b["acc@1"]]


def test_each_test_set_has_one_draw(runs):
    other = [answers(seed, 0.5).assign(user_id=lambda f: f.user_id + 50) for seed in (3, 4)]
    save(runs, c=other[0], d=other[1])
    for given in (runs, api.load(runs)):
        found = api.evaluate(given, where="sample:40", by="user,truth").groupby("run")
        a, b, c, d = (own[["user", "truth", "samples"]].to_numpy().tolist() for _, own in found)
        assert a == b != c == d
        assert found["samples"].sum().tolist() == [40] * 4


def test_compare_draws_once_for_all_runs(runs):
    save(runs, c=answers(3, 0.5))
    found = api.compare(runs / "a", [runs / "b", runs / "c"], where="sample:40", by="user")
    b, c = (own[["user", "paired"]].to_numpy().tolist() for _, own in found.groupby("b"))
    assert b == c


@pytest.mark.filterwarnings("ignore:.*not typical")
def test_an_unfinished_run_confines_a_draw_only_where_samples_are_shared(runs):
    save(runs, c=answers(3, 0.5)[:300])
    a, b, c = api.table(runs, where="sample:100")["samples"]
    assert a == b == 100 > c > 30
    assert api.table(runs, where="sample:100", shared=True)["samples"].tolist() == [100] * 3
    assert api.overlap(runs, where="sample:100")["samples"].sum() == 100


def test_the_difference_shown_is_the_one_tested(runs, llmmob):
    found = api.table(runs, where="rank:none", metrics="acc@1", against="level1=a")
    both = api.overlap(runs, where="right:none")["samples"].sum()
    assert found["paired"][1] == both < found["samples"][1]
    shown = words(llmmob("table", runs, "--where", "rank:none", "--against", "level1=a").out)
    assert f"both cells have: {both} of {found['samples'][0]} for b." in shown

    changed = answers(2, 0.7)
    changed.loc[:9, ["ground_truth"]] = 7
    save(runs, c=changed)
    cell = api.table(runs, against="level1=a").iloc[2]
    compared = api.compare(runs / "a", runs / "c").iloc[0]
    assert cell["paired"] == compared["paired"] < 600
    assert cell["against_acc@1_difference"] == pytest.approx(compared["acc@1_difference"])


def test_a_missing_difference_is_explained(tmp_path, llmmob):
    a = answers(1, 0.3)
    save(tmp_path, a=a, b=a.assign(third=(a.third + 1) % 3), c=a[:300])
    shown = words(llmmob("table", tmp_path, "--where", "third:0", "--against", "level1=a").out)
    assert "No Δ for b: no sample is paired with the reference." in shown
    shown = words(llmmob("table", tmp_path, "--against", "level1=c").out)
    assert "No Δ for a, b: the reference is unfinished." in shown


@pytest.fixture
def shuffled(tmp_path):
    """One user has a single sample, which pairs with certainty in any order."""
    alone = answers(0, 1, users=1, each=1).assign(user_id=99)
    a, b = (pd.concat([answers(seed, share), alone]) for seed, share in ((1, 0.3), (2, 0.7)))
    return save(tmp_path, a=a, b=b.sample(frac=1, random_state=0))


def test_the_gate_fails_when_the_samples_could_not_be_judged(shuffled, llmmob):
    gate = "compare", shuffled / "a", shuffled / "b", "--fail-if-worse", "--where"
    result = llmmob(*gate, "third:0")
    assert result.status == 2
    assert "only 1 of 201 shared samples" in result.err and "by user only" in result.err
    assert llmmob(*gate, "third:0", "--show", "samples").status == 3
    assert [llmmob(*gate, where).status for where in ("", "user:<12")] == [0, 0]


def test_a_table_says_that_shuffled_samples_cannot_be_filtered(shuffled, llmmob):
    table = "table", shuffled, "--against", "level1=a", "--where"
    why = "pairs that may be out of step can be filtered by user only"
    shown = words(llmmob(*table, "third:0").out)
    assert "No Δ for b: only 1 of " in shown and why in shown
    assert why in llmmob(*table, "third:0", "--shared").err
    assert why not in words(llmmob(*table, "user:<12").out)
    for ask in (api.table, api.evaluate):
        with pytest.warns(UserWarning, match="b: has another draw than a"):
            assert ask(shuffled, where="sample:50")["samples"].tolist() == [50, 50]


def test_any_drop_fails_the_gate_with_too_few_users_as_the_help_says(runs, llmmob):
    result = llmmob("compare", runs / "b", runs / "a", "--fail-if-worse", "--where", "user:1,2")
    assert (result.status, "too little data" in result.err) == (3, True)
    assert "any drop with fewer than 6 users" in words(llmmob("compare", "--help").out)


@pytest.mark.parametrize("name", ["f1", "samples", "_samples", "f1_low", "interval", "complete"])
def test_a_group_never_takes_the_key_of_a_score(tmp_path, llmmob, name):
    save(tmp_path, a=answers(1, 0.3).rename(columns={"third": name}))
    found, key = api.evaluate(tmp_path, by=name, ci=True), f"by_{name.lstrip('_')}"
    assert found[key].tolist() == ["0", "1", "2"]
    assert found["samples"].tolist() == [200] * 3
    assert (found["f1_low"] < found["f1"]).all()
    assert llmmob("eval", tmp_path, "--by", name, "--ci", "--format", "json").json[0][key] == "0"


@pytest.mark.parametrize("name", ["p", "paired", "f1_p", "interval_low"])
def test_nor_that_of_a_difference(name):
    a, b = (answers(seed, 0.5).rename(columns={"third": name}) for seed in (1, 2))
    found = api.compare(a, b, by=name)
    assert found[f"by_{name}"].tolist() == ["0", "1", "2"]
    assert pd.api.types.is_numeric_dtype(found[name])


def test_distances_keep_their_bins_beside_their_mean(runs, tmp_path_factory):
    places = tmp_path_factory.mktemp("places") / "places.csv"
    ids = [7, 8, *range(100, 106)]
    pd.DataFrame({"id": ids, "lat": 40 + np.arange(8) / 10, "lon": -74.0}).to_csv(
        places, index=False
    )
    found = api.evaluate(runs / "a", by="km", places=places)
    assert all(isinstance(label, str) for label in found["by_km"])
    assert found["km"].is_monotonic_increasing
    cell = api.table(runs, metrics="km", against="level1=a", places=places)
    assert cell["against_km_difference"][1] == pytest.approx(cell["km"][1] - cell["km"][0])


def test_grouping_by_a_factor_points_to_the_table(runs):
    with pytest.raises(LlmmobError, match="`llmmob table` with --rows seed"):
        api.evaluate(runs, factors="{seed}", by="seed")
    assert len(api.evaluate(runs, factors="{third}", by="third")) == 6


def test_functions_take_lists_of_paths_as_their_commands_do(runs):
    both = [runs / "a", str(runs / "b")]
    assert len(api.table(both)) == len(api.evaluate(both)) == 2
    assert api.load(both)["run"].nunique() == api.misses(both)["run"].nunique() == 2
    assert api.check(both).equals(api.check(runs))
    assert api.overlap(both)["samples"].sum() == api.compare(both)["paired"][0] == 600


@pytest.mark.parametrize(
    ("ask", "given", "cause"),
    [
        (api.table, answers(1, 0.5), "not a DataFrame"),
        (api.check, answers(1, 0.5), "not a DataFrame"),
        (api.evaluate, [answers(1, 0.5)], "not a DataFrame"),
        (api.table, [], "empty"),
        (api.overlap, [], "empty"),
        (api.users, ["a", "b"], "one path is needed"),
        (api.load, None, "one path is needed"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_explained(ask, given, cause):
    with pytest.raises(LlmmobError, match=cause):
        ask(given)


def test_a_history_loads_as_lists_and_reads_back(tmp_path):
    frame = answers(1, 0.5)
    frame["history"] = [[100 + n % 5, 101, 102][: n % 4] for n in range(len(frame))]
    frame["context"] = [[("08:00 AM", "Monday", 30, 101)]] * len(frame)
    loaded = api.load(save(tmp_path, a=frame) / "a")
    assert loaded["history"].tolist() == [list(map(str, own)) for own in frame["history"]]
    assert "Monday" in loaded["context"][0]
    again = api.load(save(tmp_path, b=loaded) / "b" / "run.csv")
    assert again[["history", "kind"]].equals(loaded[["history", "kind"]])
    assert api.load(loaded)["history"].equals(loaded["history"])


@pytest.mark.parametrize("name", ["places", "truth"])
def test_a_setting_of_the_wrong_kind_is_explained(runs, name):
    with pytest.raises(LlmmobError, match=f"{name}: has to be a path.*to_csv"):
        api.evaluate(runs, **{name: answers(1, 0.5)})
    with pytest.raises(LlmmobError, match="reviewer: cannot be empty"):
        api.evaluate(runs, reviewer="")


def test_a_codebook_cannot_hold_a_word_of_the_filters(runs):
    (runs / "llmmob.toml").write_text('[codebook]\nNone = "No fault"\n')
    with pytest.raises(LlmmobError, match="'None' cannot be a tag"):
        api.evaluate(runs)


def test_the_aliases_that_a_false_zero_points_to_mend_it(tmp_path):
    save(tmp_path, a=answers(1, 0))
    with pytest.raises(LlmmobError, match=r"no guess in 600 samples.*\[aliases\]"):
        api.evaluate(tmp_path)
    (tmp_path / "llmmob.toml").write_text('[aliases]\n7 = "100"\n')
    assert api.evaluate(tmp_path)["acc@1"][0] > 0.1
