"""Results in files whose suffix names no format that is read."""

import bz2
import json
import pickle
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from llmmob_tui.reading import strays
from tests.support import csv_text, write

ROWS = [(user, truth, [truth + user % 2], "why") for user in range(1, 31) for truth in range(4)]
FIRST, REST = ROWS[:40], ROWS[40:]
FRAME = pd.DataFrame(REST, columns=["user_id", "ground_truth", "prediction", "reason"])
STAYS = pd.DataFrame({"user_id": [1, 2], "location_id": [3, 4], "length": 5, "output": 6})
EXAMPLE = json.dumps({"history": [1, 2], "prediction": [2], "ground_truth": 2}) + "\n"
SETTINGS = json.dumps({"ground_truth": "test.csv", "predictions": ["a.csv"]}, indent=1)


def samples(result):
    return {row["run"]: row["samples"] for row in result.json}


def to_sheet(path):
    cells = "".join(f"<si><t>{name}</t></si>" for name in FRAME)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
        book.writestr("xl/sharedStrings.xml", f"<sst>{cells}</sst>")


def to_database(path):
    with closing(sqlite3.connect(path)) as database:
        FRAME.astype(str).to_sql("results", database)


@pytest.fixture
def run(tmp_path):
    return write(tmp_path / "run" / "first.csv", csv_text(FIRST)).parent


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rest.txt", csv_text(REST)),
        ("rest.dat", FRAME.to_csv(sep="\t").encode("utf-16")),
        ("rest.jl", FRAME.to_json(orient="records", lines=True)),
        ("rest.txt", FRAME.to_json(orient="records", indent=1)),
    ],
    ids=["commas", "tabs", "lines", "document"],
)
def test_a_table_is_read_whatever_its_suffix(run, llmmob, name, content):
    write(run / name, content)
    write(run.parent / "other" / name, content)
    result = llmmob("eval", run.parent, "--format", "json")
    assert (samples(result), result.err) == ({"other": len(REST), "run": len(ROWS)}, "")


def test_many_tables_with_unlike_names_are_all_read(tmp_path, llmmob):
    for user in range(1, 31):
        write(tmp_path / f"{'x' * user}.txt", csv_text(row for row in ROWS if row[0] == user))
    assert llmmob("eval", tmp_path, "--format", "json").json[0]["samples"] == len(ROWS)


def test_an_empty_file_of_such_a_series_is_reported(tmp_path, llmmob):
    write(tmp_path / "part1.txt", csv_text(ROWS))
    write(tmp_path / "part2.txt", "")
    result = llmmob("eval", tmp_path)
    assert result.status == 1
    assert "part2.txt: is empty" in result.err


SKIPPED = {
    "rest.csv.zip": (FRAME.to_csv, "unpack it"),
    "rest.csv.bz2": (FRAME.to_csv, "unpack it"),
    "rest.tar.gz": (FRAME.to_csv, "unpack it"),
    "rest.json.xz": (FRAME.to_json, "unpack it"),
    "rest.csv.zst": (lambda path: write(path, b"\x28\xb5\x2f\xfd\0"), "unpack it"),
    "rest.pkl": (FRAME.to_pickle, "save it as CSV"),
    "rest.pkl.zip": (FRAME.to_pickle, "save it as CSV"),
    "rows.pkl": (lambda path: write(path, pickle.dumps(FRAME.to_dict("records"))), "save it as"),
    "rest.feather": (FRAME.to_feather, "save it as CSV"),
    "rest.npz": (lambda path: np.savez(path, y_true=[1], y_pred=[1]), "save it as CSV"),
    "rest.xlsx": (to_sheet, "save it as CSV"),
    "rest.db": (to_database, "save it as CSV"),
    "printed.txt": (FRAME.to_string, "save it as CSV"),
    "rest.pq": (FRAME.to_parquet, "rename it to end in .parquet"),
    "rest.csv.bak": (FRAME.to_csv, "rename it to end in .csv"),
    "first.backup": (FRAME.to_csv, "rename it to end in .csv"),
    "first.prev": (lambda path: FRAME.to_json(path, orient="records"), "rename it"),
    "few.txt": (FRAME[:3].to_csv, "rename it"),
    "confusions.txt": (lambda path: write(path, "true,pred,count\n" + "1,2,3\n" * 30), "rename it"),
    "ids.pkl": (FRAME.rename(columns={"prediction": "pred_loc"}).to_pickle, "save it as CSV"),
    "job.log": (lambda path: write(path, "Starting\n" + csv_text(REST)), "rename it"),
    "part-00000": (FRAME.to_csv, "rename it"),
}


@pytest.mark.parametrize("name", SKIPPED)
def test_results_that_are_not_read_get_a_remark_until_they_are_ignored(run, llmmob, name):
    save, advice = SKIPPED[name]
    save(run / name)
    result = llmmob("eval", run, "--format", "json")
    assert (result.status, samples(result), result.err.count("\n")) == (0, {"run": len(FIRST)}, 1)
    assert f"{name}: looks like results, but is skipped; {advice}" in result.err
    write(run / "llmmob.toml", f'ignore = ["{name}"]')
    assert llmmob("eval", run).err == ""


def test_a_whole_run_that_is_not_read_gets_one_remark(run, llmmob):
    (packed := run.parent / "packed").mkdir()
    for number in range(3):
        FRAME.to_pickle(packed / f"{number}.pkl")
    result = llmmob("eval", run.parent)
    assert (result.status, result.err.count("\n")) == (0, 1)
    assert "0.pkl: looks like results, but is skipped (like 2 more files)" in result.err
    assert "0.pkl" in llmmob("check", run.parent, "--format", "csv").out
    for path in (packed, packed / "0.pkl"):
        result = llmmob("eval", path)
        assert result.status == 2
        assert "save it as CSV" in result.err


def test_a_pickle_is_never_loaded(run, llmmob):
    class MakesAFolder:
        def __reduce__(self):
            return (run / "made").mkdir, ()

    write(run / "rest.pkl", pickle.dumps({"ground_truth": 1, "prediction": MakesAFolder()}))
    assert "rest.pkl" in llmmob("eval", run).err
    assert not (run / "made").exists()


def test_other_things_raise_nothing(run, llmmob):
    for name, content in {
        "run.log": "2024-05-01 10:00:00,123 - INFO - ground_truth: 3, prediction: [1, 2]\n" * 9,
        "nohup.out": "user 1, ground_truth 3, prediction 4\n" * 9,
        "notes.txt": "user_id, ground_truth, prediction\nare the columns.\n",
        "prose.txt": "the truth and the prediction\n" + "are both in the files that we wrote\n" * 3,
        "prompt.txt": '{"prediction": [1], "reason": "x"}\nGiven "target": a stay',
        "args.txt": json.dumps({"labels": "a.csv", "predict": True}),
        "misses.txt": llmmob("misses", run).out,
        "stays.txt": STAYS.to_csv(),
        "stays.csv.bz2": bz2.compress(STAYS.to_csv().encode()),
        "stays.pkl": pickle.dumps(STAYS),
        "weights.pkl": pickle.dumps({"target": np.ones(9), "output": np.ones(9)}),
        "broken.zip": b"PK\3\4",
        "run.py": csv_text(REST),
        "LICENSE": "MIT",
        "README": "Columns\nuser_id, ground_truth, prediction\nare saved, by a job, in turn\n",
        "train.pkl": pickle.dumps(STAYS.assign(target=1, pred_len=2, prediction_length=3)),
    }.items():
        write(run / name, content)
    result = llmmob("eval", run, "--format", "json")
    assert (result.status, samples(result), result.err) == (0, {"run": len(FIRST)}, "")


@pytest.mark.parametrize("results", ["first.csv", "first.txt"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("examples.txt", EXAMPLE * 3),
        ("examples.prompt", EXAMPLE * 3),
        ("prompts/examples.txt", EXAMPLE * 3),
        ("prompt.txt", EXAMPLE + "\nLikewise, predict the next place for:\n{history}\n"),
        ("config.txt", SETTINGS),
        ("metrics.txt", json.dumps({"true": {"n": 3}, "predicted": {"n": 3}}, indent=1)),
    ],
    ids=["examples", "suffix", "below", "template", "settings", "metrics"],
)
def test_prompts_and_settings_are_no_samples(tmp_path, llmmob, results, name, content):
    write(tmp_path / "run" / results, csv_text(FIRST))
    write(tmp_path / "run" / name, content)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, samples(result), result.err) == (0, {"run": len(FIRST)}, "")


@pytest.mark.parametrize(
    ("name", "content"), [("few.jsonl", EXAMPLE * 3), ("config.json", SETTINGS)], ids=["few", "one"]
)
def test_a_little_json_without_users_is_no_part_of_a_run_with_them(run, llmmob, name, content):
    write(run / name, content)
    result = llmmob("eval", run, "--format", "json")
    assert (result.status, samples(result)) == (0, {"run": len(FIRST)})
    assert f"{name}: is skipped: it names no users" in result.err


@pytest.mark.parametrize(("name", "rows"), [("99.jsonl", 3), ("rest.jsonl", 20)])
def test_json_that_is_long_or_named_after_a_user_is_read(run, llmmob, name, rows):
    write(run / name, "".join(EXAMPLE.replace("2", str(place + 9)) for place in range(rows)))
    assert samples(llmmob("eval", run, "--format", "json")) == {"run": len(FIRST) + rows}


def test_a_small_table_in_a_users_folder_is_read(tmp_path, llmmob):
    for user in range(1, 31):
        write(tmp_path / f"user_{user}" / "out.txt", csv_text(r for r in ROWS if r[0] == user))
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (list(samples(result).values()), result.err) == ([len(ROWS)], "")


def test_a_few_long_rows_are_a_table(tmp_path, llmmob):
    write(tmp_path / "out.txt", csv_text((*row[:3], "why " * 500) for row in FIRST))
    assert llmmob("eval", tmp_path, "--format", "json").json[0]["samples"] == len(FIRST)


def test_few_of_many_logs_are_opened(run, llmmob, monkeypatch):
    for number in range(200):
        write(run / f"job.o{number}", "done\n")
        write(run / f"epoch{number}.pt", "weights")
    opened = []
    monkeypatch.setattr(strays, "kind_of", lambda file, _: opened.append(file.name))
    assert llmmob("eval", run).status == 0
    assert 0 < len(set(opened)) <= 3
