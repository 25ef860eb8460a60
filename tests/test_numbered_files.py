"""Without a user column, the number in a file's name may be a user, a seed or a checkpoint."""

import random

import pytest

from tests import test_samples
from tests.support import open_run, write
from tests.test_samples import A, B, of_user, save, scores

scored = test_samples.scored


def save_without_users(folder, files):
    save(folder, "ground_truth,prediction\n", **{k: [r[1:] for r in v] for k, v in files.items()})


@pytest.mark.parametrize("name", ["{:02d}", "user_{}_results", "pred_user{}", "agent_{}", "u{}"])
def test_twins_are_told_apart_by_their_files_names(scored, tmp_path, name):
    rows = A + [(13, *row[1:]) for row in of_user(B, 1)]
    save_without_users(tmp_path, {name.format(user): of_user(rows, user) for user in range(1, 14)})
    assert scored()[:2] == (0, [scores(rows)])
    assert open_run(tmp_path).run.users.array.to_pylist() == [str(n) for n in range(1, 14)]


@pytest.mark.parametrize("name", ["checkpoint-{}00", "{}", "agent_{}", "user_0_99_seed{}"])
def test_numbered_files_that_ask_the_same_are_runs(scored, tmp_path, llmmob, name):
    save_without_users(tmp_path, {name.format(1): A, name.format(2): B})
    assert scored()[:2] == (0, [scores(A), scores(B)])
    compared = llmmob("compare", *sorted(tmp_path.glob("*.csv")))
    assert (compared.status, str(len(A)) in compared.out) == (0, True)


@pytest.mark.parametrize("word", ["checkpoint", "backup"])
def test_a_users_checkpoint_beside_their_file_is_a_copy(scored, tmp_path, word):
    files = {f"{user:02d}": of_user(A, user) for user in range(1, 13)}
    copies = {f"{word}_{name}": rows[:5] for name, rows in files.items()}
    save_without_users(tmp_path, files | copies)
    assert (scored()[:2], len(open_run(tmp_path).run.users)) == ((0, [scores(A)]), 12)


@pytest.mark.parametrize("name", ["agent_{}_out", "results_u{}"])
def test_a_vague_word_in_a_longer_name_gives_no_user(tmp_path, name):
    save_without_users(tmp_path, {name.format(1): A[:400], name.format(2): A[400:]})
    assert not open_run(tmp_path).run.has_users


def test_users_who_share_their_places_stay_users(tmp_path):
    rng = random.Random(0)
    files = {f"{user}": [(user, rng.randrange(12), [0]) for _ in range(300)] for user in range(5)}
    save_without_users(tmp_path, files)
    assert len(open_run(tmp_path).run.users) == 5


def test_checkpoints_are_snapshots_and_no_users(scored, tmp_path):
    save_without_users(tmp_path, {"checkpoint_200": A[:200], "checkpoint_400": A[:400], "final": A})
    assert scored()[:2] == (0, [scores(A)])


def test_the_last_word_of_a_lone_json_file_is_no_user(scored, tmp_path):
    write(tmp_path / "run_config.json", '{"ground_truth": "test.csv", "predictions": ["a.csv"]}')
    assert scored(results=A)[:2] == (0, [scores(A)])
