import os

import pytest

from tests.support import HEADER, SAMPLES, answers, csv_text, open_run, write, write_run

ROWS = [
    (user, truth, [truth + user % 2], f"{user}/{truth}")
    for user in (1, 2, 10)
    for truth in range(6)
]


def names(result):
    return [row["run"] for row in result.json]


def test_a_path_above_runs_means_all_of_them_and_no_dataset(llmmob):
    found = names(llmmob("eval", SAMPLES, "--format", "json"))
    runs = [f"results/synthetic/{name}" for name in ("top1", "top10", "top10_wot")]
    assert found == [*runs, "visitors/top5"]


def test_files_are_in_natural_order(tmp_path):
    for number in (10, 2):
        write(tmp_path / f"{number}.csv", csv_text([(1, number, 1, "")]))
    assert [truth for _, truth, _ in answers(open_run(tmp_path).run)] == ["2", "10"]


def test_clutter_is_counted_once(tmp_path, llmmob):
    write_run(tmp_path, ROWS)
    own = (tmp_path / "01.csv").read_text()
    for name in (
        "._01.csv",
        "01.csv.bak",
        "01_backup.csv",
        "01 (1).csv",
        "01.tsv",
        "backup/01.csv",
    ):
        write(tmp_path / name, own)
    write(tmp_path / ".ipynb_checkpoints" / "01-checkpoint.csv", own)
    write(tmp_path / "summary.csv", "metric,value\nacc,0.5\n")
    write(tmp_path / "everyone.csv", csv_text(ROWS))
    write(tmp_path / "misses.csv", llmmob("misses", tmp_path, "--format", "csv").out)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, [row["samples"] for row in result.json]) == (0, [len(ROWS)])


def test_a_user_may_continue_in_another_file(tmp_path):
    write(tmp_path / "part1.csv", csv_text(ROWS[:3]))
    write(tmp_path / "final.csv", csv_text(ROWS[3:]))
    assert len(open_run(tmp_path).run) == len(ROWS)


def test_runs_of_one_name_stay_apart(tmp_path, llmmob):
    runs = [write_run(tmp_path / model / "top1", ROWS) for model in ("gpt", "llama")]
    assert names(llmmob("eval", *runs, "--format", "json")) == ["gpt/top1", "llama/top1"]


def test_links_and_pipes_neither_loop_nor_block(tmp_path, llmmob):
    run = write_run(tmp_path / "z" / "run", ROWS)
    (run / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(run)
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(run / "99.csv")
    assert names(llmmob("eval", tmp_path, "--format", "json")) == ["z/run"]


def test_an_unreadable_folder_is_reported(tmp_path, llmmob, monkeypatch):
    write_run(tmp_path / "open", ROWS)
    write_run(tmp_path / "locked", ROWS)
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, names(result)) == (1, ["open"])
    assert "locked: cannot be read: Permission denied" in result.err


def test_a_run_that_cannot_be_scored_hides_no_other(tmp_path, llmmob):
    write_run(tmp_path / "good", ROWS)
    write(tmp_path / "bad" / "01.csv", "user_id,prediction\n1,2\n")
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, names(result)) == (1, ["good"])
    assert "has no column ground_truth" in result.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no runs here"),
        ("", "is empty"),
        (HEADER, "has no rows"),
        ("a,b\n1,2\n", "has no column ground_truth or prediction. Its fields: a = '1', b = '2'"),
        ("ground_truth,prediction,prediction\n1,2,3\n", "two columns named prediction"),
    ],
)
def test_nothing_to_score_gets_one_line(tmp_path, llmmob, content, cause):
    if content is not None:
        write(tmp_path / "01.csv", content)
    result = llmmob("eval", tmp_path)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("summary.csv", "acc@1,0.45\nf1,0.40\n"),
        ("metrics.csv", ",0\nacc@1,0.45\n"),
        ("place_counts.csv", "place,actual,predicted\n5,120,98\n"),
        ("errors.csv", csv_text(ROWS[1:3])),
        ("scores.csv", ""),
        ("01_backup.csv", ""),
        ("again.csv", csv_text(ROWS[:6])),
    ],
)
def test_a_side_file_is_a_remark(tmp_path, name, content):
    write(write_run(tmp_path, ROWS) / name, content)
    run = open_run(tmp_path).run
    assert (len(run), run.complete, len(run.problems)) == (len(ROWS), True, 1)


@pytest.mark.parametrize("rows", [ROWS, ROWS[6:]])
def test_a_backup_that_holds_more_is_not_lost(tmp_path, rows):
    write(tmp_path / "results.csv", csv_text(ROWS[:6]))
    write(tmp_path / "results_partial.csv", csv_text(rows))
    run = open_run(tmp_path).run
    assert (len(run), run.complete) == (len(ROWS), True)
