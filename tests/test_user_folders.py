"""A run that is saved as a folder for each user."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from llmmob_tui.reading import user_folders
from llmmob_tui.reading.folder import Folder
from llmmob_tui.workspace import rewrites
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.survey import Survey
from tests import test_samples
from tests.support import write
from tests.test_samples import A, B, scores

scored = test_samples.scored
USERS = sorted({row[0] for row in A})


def save(root, name, rows=A, change=lambda frame: frame):
    table = pd.DataFrame(rows, columns=["user_id", "truth", "prediction"])
    for user, own in table.groupby("user_id"):
        frame, path = change(own), root / name.format(int(user))
        is_json = path.suffix == ".jsonl"
        write(path, frame.to_json(orient="records", lines=True) if is_json else frame.to_csv())


@pytest.mark.parametrize(
    "name",
    ["user_{}/predictions.csv", "{:03}/out.jsonl", "gpt_u{}_top1/out.csv", "taxi_{}/out.csv"],
)
def test_a_folder_for_each_user_is_one_run(scored, tmp_path, name):
    save(tmp_path / "gpt", name, change=lambda frame: frame.assign(model="gpt"))
    save(tmp_path / "llama", name, B)
    assert scored() == (0, [scores(A), scores(B)], ["gpt", "llama"], "")


def test_a_thread_that_looks_into_a_folder_holds_up_no_other(tmp_path, monkeypatch):
    save(tmp_path, "user_{}/out.csv")
    both, judge = threading.Barrier(2, timeout=10), user_folders.of_one_table

    def together(*arguments):
        both.wait()
        return judge(*arguments)

    monkeypatch.setattr(user_folders, "of_one_table", together)
    schema = Workspace(tmp_path).schema_at(tmp_path)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda _: len(Folder(str(tmp_path), schema).files()), range(2))
        assert list(found) == [len(USERS)] * 2


def test_folders_that_only_seem_to_name_a_user_keep_no_others_apart(scored, tmp_path):
    save(tmp_path, "user_{}/out.csv")
    write(tmp_path / "20240501" / "log.txt", "done")
    write(tmp_path / "driver_logs" / "log.txt", "done")
    test_samples.save(tmp_path / "20240502", out=B)
    status, found, _, said = scored()
    assert (status, sorted(found), said) == (0, sorted([scores(A), scores(B)]), "")


def test_two_series_of_folders_are_not_joined(scored, tmp_path):
    save(tmp_path, "gpt_user{}/out.csv")
    save(tmp_path, "llama_user{}/out.csv", B)
    assert len(scored()[1]) == 2 * len(USERS)


def test_one_of_the_folders_can_be_named(scored, tmp_path):
    save(tmp_path, "user_{}/out.csv")
    own = [row for row in A if row[0] == USERS[1]]
    assert scored(path=tmp_path / f"user_{USERS[1]}")[1] == [scores(own)]


def test_two_models_in_each_folder_are_two_runs(scored, tmp_path):
    save(tmp_path, "user_{}/gpt.csv")
    save(tmp_path, "user_{}/llama.csv", B)
    assert scored()[:3] == (0, [scores(A), scores(B)], ["gpt", "llama"])


def test_a_folder_whose_job_wrote_nothing_is_reported(scored, tmp_path):
    save(tmp_path, "user_{}/out.csv")
    write(tmp_path / "user_99" / "out.csv", "")
    status, found, _, said = scored()
    assert (status, found) == (1, [scores(A)])
    assert "user_99/out.csv: is empty" in said


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("seed_{}/out.csv", lambda frame: frame),
        ("user_{}/gpt/out.csv", lambda frame: frame),
        ("model{0}_user{0}/out.csv", lambda frame: frame),
        ("user_{}/out.csv", lambda frame: frame.assign(model=f"m{frame.index[0]}")),
        ("user_{}/out.csv", lambda frame: frame.drop(columns="user_id")),
    ],
)
def test_other_folders_of_one_user_stay_runs_with_one_remark(scored, tmp_path, name, change):
    save(tmp_path, name, change=change)
    status, found, _, said = scored()
    assert (status, len(found), said.count("\n")) == (0, len(USERS), 1)
    assert f"{len(USERS)} runs have one user each; for a total" in said


@pytest.mark.parametrize("rows", [A, [row for row in A if row[0] == USERS[1]]])
def test_a_sweep_over_the_same_users_raises_nothing(scored, tmp_path, rows):
    for seed in USERS[:3]:
        test_samples.save(tmp_path / str(seed), out=rows)
    status, found, _, said = scored()
    assert (status, found, said) == (0, [scores(rows)] * 3, "")


def test_remarks_say_whose_file_they_mean(llmmob, tmp_path):
    save(tmp_path, "user_{}/out.csv")
    write(tmp_path / f"user_{USERS[1]}" / "notes.csv", "a,b\n1,2\n")
    test_samples.save(tmp_path, everyone=A)
    assert f"user_{USERS[1]}/notes.csv" in llmmob("check", tmp_path).out
    assert f"user_{USERS[1]}/out.csv, " in llmmob("eval", tmp_path).err


def test_the_first_folder_leaves_the_tree_once_it_is_part_of_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(rewrites, "QUIET_SECONDS", 0)
    survey = Survey(Workspace(tmp_path), tmp_path)
    for rows, name in (([row for row in A if row[0] == USERS[0]], "run/user_"), (A, "run")):
        save(tmp_path / "run", "user_{}/out.csv", rows)
        *_, last = survey.walk()
        assert [source.name.rstrip("0123456789") for source in last.sources] == [name]
