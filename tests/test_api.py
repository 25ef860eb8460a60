import numpy as np
import pandas as pd
import pytest

import llmmob_tui
from tests.support import HEADER, RUNS, write

METRICS = ["acc@1", "acc@5", "acc@10", "f1", "ndcg@10", "mrr@10"]


def test_the_api_and_the_command_give_the_same_samples(llmmob):
    frame = llmmob_tui.misses(RUNS / "top10", where="user:7")
    printed = llmmob("misses", RUNS / "top10", "--where", "user:7", "--format", "json").json
    assert frame.drop(columns="run").to_dict("records") == printed


def test_loaded_samples_score_as_their_files_do():
    from_files, from_frame = llmmob_tui.evaluate(RUNS), llmmob_tui.evaluate(llmmob_tui.load(RUNS))
    pd.testing.assert_frame_equal(
        from_files[["run", "samples", *METRICS]], from_frame[["run", "samples", *METRICS]]
    )


def test_frames_as_people_build_them():
    predictions = [[17, 3], "[3, 17]", np.array([17.0]), (np.int64(5), "17"), None, 17]
    frame = pd.DataFrame(
        {"Ground Truth": [17.0] * 6, "pred": predictions},
        index=pd.Index([1, 1, 2, 2, 3, 3], name="user"),
    )
    samples = llmmob_tui.load(frame)
    assert samples["rank"].fillna(0).tolist() == [1, 2, 1, 2, 0, 1]
    assert samples["user"].tolist() == list("112233")


def test_a_row_left_out_warns_and_marks(tmp_path):
    run = write(tmp_path / "01.csv", HEADER + "1,1,1,a\n1,,1,b\n")
    for function in (llmmob_tui.evaluate, llmmob_tui.load, llmmob_tui.users):
        with pytest.warns(llmmob_tui.IncompleteRunWarning, match="01.csv:3"):
            assert function(run)["complete"].tolist() == [False]


@pytest.mark.parametrize(
    "source",
    ["/no/such/path", pd.DataFrame({"a": [1]}), pd.DataFrame(columns=["truth", "prediction"])],
)
def test_failures_are_one_kind_of_error(source):
    with pytest.raises(llmmob_tui.LlmmobError):
        llmmob_tui.evaluate(source)


def test_an_empty_selection_keeps_its_columns():
    assert {"user", "reason"} <= set(llmmob_tui.load(RUNS / "top1", where="user:nobody"))
    assert {"user", "acc@1"} <= set(llmmob_tui.users(RUNS / "top1", where="user:nobody"))


def test_loaded_samples_keep_their_keys_when_sorted_or_cut():
    samples = llmmob_tui.load(RUNS / "top10")
    row = llmmob_tui.compare(samples, samples[samples["position"] != 3].sort_values("truth")).iloc[
        0
    ]
    assert (row["paired"], row["only_in_a"], row["truth_differs"]) == (468, 20, 0)


def test_loaded_samples_stay_incomplete(tmp_path):
    with pytest.warns(llmmob_tui.IncompleteRunWarning):
        samples = llmmob_tui.load(write(tmp_path / "01.csv", HEADER + "1,1,1,a\n1,,1,b\n"))
    with pytest.warns(llmmob_tui.IncompleteRunWarning):
        assert llmmob_tui.evaluate(samples)["complete"].tolist() == [False]


def test_long_ids_in_a_float_column_and_odd_extras():
    ids = [123456789012, 10**13]
    columns = {
        "truth": [*ids, 5],
        "prediction": [*ids, None],
        "x": [b"\xff"] * 3,
        "y": [{(1,): 2}] * 3,
    }
    assert llmmob_tui.load(pd.DataFrame(columns))["rank"].fillna(0).tolist() == [1, 1, 0]


def test_several_runs_are_not_pooled():
    with pytest.raises(llmmob_tui.LlmmobError, match="holds 3 runs"):
        llmmob_tui.users(llmmob_tui.load(RUNS))
