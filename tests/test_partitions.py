"""Hive partitions are one table, whose folders' names are columns."""

import pandas as pd
import pytest

from tests import test_samples
from tests.support import write
from tests.test_samples import A, B, answered, questions, save, scores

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


ELSEWHERE = answered([(user, truth + 5000) for user, truth in questions(seed=4)], 3)


@pytest.mark.parametrize("by", ["city", "city fold", "date city", "user_id city"])
def test_partitions_whose_users_go_to_unrelated_places_are_runs(scored, tmp_path, by):
    both = pd.concat([table(A, city="a"), table(ELSEWHERE, city="b")], ignore_index=True)
    both.to_parquet(tmp_path, partition_cols=by.split())
    assert scored() == (0, [scores(A), scores(ELSEWHERE)], ["city_a", "city_b"], "")
    write(tmp_path / "llmmob.toml", 'alike_files = "parts"')
    assert scored()[:2] == (0, [scores(A + ELSEWHERE)])


@pytest.mark.parametrize("shards", [1, 3])
def test_files_whose_users_go_to_unrelated_places_are_asked_about(scored, tmp_path, shards):
    cities = {"a": A, "b": ELSEWHERE}
    files = {f"{city}_{n}": rows[n::shards] for city, rows in cities.items() for n in range(shards)}
    status, *_, message = scored(**files)
    assert (status, "unrelated places" in message, "alike_files" in message) == (1, True, True)
    for word, expected in (("runs", [A, ELSEWHERE]), ("parts", [A + ELSEWHERE])):
        write(tmp_path / "llmmob.toml", f'alike_files = "{word}"')
        assert scored()[:2] == (0, list(map(scores, expected)))


def test_partitions_of_different_users_are_pooled_with_a_remark(scored, tmp_path):
    frame = table(A)
    frame.assign(site=frame.user_id // 7).to_parquet(tmp_path, partition_cols=["site"])
    status, found, _, remark = scored()
    assert (status, found, "--columns run=site" in remark) == (0, [scores(A)], True)
    assert scored("--columns", "run=site")[1] == [scores(A[:420]), scores(A[420:])]


@pytest.mark.parametrize("each", [1, 3, 8])
def test_partitions_of_sparse_users_raise_nothing(scored, tmp_path, each):
    asked = [(n // each, n + 1 if n % 5 else 5000 + n // each) for n in range(2400)]
    table(rows := answered(asked, 1)).to_parquet(tmp_path / "run", partition_cols=["fold"])
    assert scored() == (0, [scores(rows)], ["run"], "")


@pytest.mark.parametrize("by", ["lr", "lr fold", "part lr"])
def test_an_unfinished_arm_of_a_sweep_is_a_run(scored, tmp_path, by):
    both = pd.concat([table(A, lr="a"), table(B[:200], lr="b")], ignore_index=True)
    both.to_parquet(tmp_path, partition_cols=by.split())
    assert scored() == (0, [scores(A), scores(B[:200])], ["lr_a", "lr_b"], "")


def test_partitions_that_overlap_a_little_name_their_column(scored, tmp_path):
    both = pd.concat([table(A[:490], lr="a"), table(B[420:], lr="b")], ignore_index=True)
    both.to_parquet(tmp_path, partition_cols=["lr"])
    status, *_, message = scored()
    assert (status, "lr=a/" in message, "--columns run=lr" in message) == (1, True, True)
    assert scored("--columns", "run=lr")[:2] == (0, [scores(A[:490]), scores(B[420:])])
