"""Hive partitions are one table, whose folders' names are columns."""

import pandas as pd
import pytest

from tests import test_samples
from tests.support import write
from tests.test_samples import A, B, save, scores

scored = test_samples.scored
COLUMNS = ["user_id", "truth", "prediction"]


def table(rows, **constants):
    frame = pd.DataFrame(rows, columns=COLUMNS).assign(**constants)
    return frame.assign(date=[f"2024-05-{n % 70 // 5 + 1:02d}" for n in frame.index]).assign(
        fold=frame.index % 4, part=frame.index // 100
    )


@pytest.mark.parametrize(
    "by", [["date"], ["fold"], ["part"], ["fold", "user_id"], ["part", "fold"]]
)
def test_partitions_are_one_run_with_their_columns_as_fields(scored, llmmob, tmp_path, by):
    table(A).to_parquet(tmp_path / "run", partition_cols=by)
    write(tmp_path / "run" / "_SUCCESS", "")
    assert scored() == (0, [scores(A)], ["run"], "")
    assert scored("--where", "fold:1")[1] == [scores(A[1::4])]
    groups = llmmob("eval", tmp_path / "run", "--by", by[0], "--format", "json").json
    assert sum(group["samples"] for group in groups) == len(A)


@pytest.mark.parametrize(
    ("column", "names"),
    [("model", ["a", "b"]), ("run", ["a", "b"]), ("prompt", ["prompt_a", "prompt_b"])],
)
@pytest.mark.parametrize("by", ["{}", "{} fold", "date {}"])
def test_partitions_that_answer_the_same_samples_are_runs(scored, tmp_path, column, names, by):
    both = pd.concat([table(A, **{column: "a"}), table(B, **{column: "b"})], ignore_index=True)
    both.to_parquet(tmp_path, partition_cols=by.format(column).split())
    assert scored() == (0, [scores(A), scores(B)], names, "")
    assert scored(path=tmp_path / names[1])[1] == [scores(B)]


def test_a_partition_column_can_be_chosen_to_tell_runs_apart(scored, tmp_path):
    table(A).to_parquet(tmp_path, partition_cols=["fold"])
    assert scored("--columns", "run=fold")[1] == [scores(A[n::4]) for n in range(4)]


def test_other_folders_stay_runs_of_their_own(scored, tmp_path):
    table(A).to_parquet(tmp_path / "run", partition_cols=["fold"])
    (tmp_path / "run" / "fold=1" / "ablation").mkdir()
    table(B).to_parquet(tmp_path / "run" / "fold=1" / "ablation" / "b.parquet")
    save(tmp_path / "sweep" / "k=1", a=A[:70])
    save(tmp_path / "sweep" / "k=2", a=A[70:])
    assert scored()[2] == ["run", "run/fold=1/ablation", "sweep/k=1", "sweep/k=2"]
