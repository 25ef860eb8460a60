"""Sources other than LLM-Mob's own CSV folders."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import answers, csv_text, left_out, open_run, reasons, write

HEX = "4e1234567890123456789012"
RECORDS = [
    {"user_id": 1, "ground_truth": 17, "prediction": [17, 3], "reason": "First\nline"},
    {"user_id": 1, "ground_truth": 9007199254740993, "prediction": [], "reason": "Second"},
]
ANSWERS = [("1", "17", ["17", "3"]), ("1", "9007199254740993", [])]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_fork_with_named_places(tmp_path):
    header = "card_id,cluster,history,current_poi,prediction,ground_truth,reason,hit\n"
    row = [
        "04A1",
        2,
        "['Arena']",
        "Arena",
        str(["Tower, East", "Juliet's"]),
        "juliet's",
        "near",
        True,
    ]
    write(tmp_path / "2014_pred.csv", csv_text([row], header))
    write(tmp_path / "2014_checkpoint.txt", "04A1")
    write(tmp_path / "2014_settings.json", json.dumps({"temperature": 0}))
    run = open_run(tmp_path).run
    assert (run.users[0], run.rank.tolist()) == ("04A1", [2])
    assert list(run.details.extras) == ["cluster", "history", "current_poi", "hit"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.jsonl", json_lines(RECORDS)),
        ("run.jsonl", json_lines(RECORDS).replace("\n", "\r\n\r\n").encode("utf-16")),
        ("run.jsonl", json.dumps(RECORDS)),
        ("run.json", json.dumps(RECORDS, indent=2)),
        ("run.json", json_lines(RECORDS)),
    ],
)
def test_json_lines_and_arrays(tmp_path, name, content):
    run = open_run(write(tmp_path / name, content)).run
    assert (answers(run), reasons(run), run.complete) == (ANSWERS, ["First\nline", "Second"], True)


def test_json_lines_of_mixed_types_and_a_cut_end(tmp_path):
    mixed = [{"true": "a", "prediction": ["A", 2.0, None]}, {"true": 2, "prediction": "[2]"}]
    run = open_run(write(tmp_path / "07.jsonl", json_lines(mixed) + '{"true": 3, "predi')).run
    assert answers(run) == [("7", "a", ["a", "2", None]), ("7", "2", ["2"])]
    assert left_out(run) == [(3, "the file ends in the middle of this row")]


@pytest.mark.parametrize(
    ("truth", "prediction", "places"),
    [
        ([17, 3], [[17, 3], None], [["17", "3"], []]),
        ([17.0, 3.0], [17.0, None], [["17"], []]),
        (["17", "3"], [['a "b", c\\', None, "4"], ["3"]], [['a "b", c\\', None, "4"], ["3"]]),
        ([17, 3], [[[17, 3]], [[3]]], [["17", "3"], ["3"]]),
    ],
)
def test_parquet(tmp_path, truth, prediction, places):
    pd.DataFrame({"uid": [1, 2], "y_true": truth, "y_pred": prediction}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert answers(open_run(tmp_path).run) == [("1", "17", places[0]), ("2", "3", places[1])]


def test_parquet_of_many_batches_keeps_its_order(tmp_path):
    truths = list(range(45_000))
    pq.write_table(pa.table({"truth": truths, "prediction": truths}), tmp_path / "a.parquet")
    run = open_run(tmp_path).run
    assert run.places.labels(run.truth) == list(map(str, truths))
    assert run.line.tolist() == [truth + 1 for truth in truths]


def test_damaged_parquet_keeps_the_rows_before_the_damage(tmp_path):
    path, truths = tmp_path / "a.parquet", list(range(60_000))
    pq.write_table(pa.table({"truth": truths, "prediction": truths}), path, row_group_size=10_000)
    at = pq.read_metadata(path).row_group(4).column(0).data_page_offset
    data = path.read_bytes()
    path.write_bytes(data[:at] + b"\xff" * 50 + data[at + 50 :])
    run = open_run(tmp_path).run
    assert (len(run), run.complete) == (40_000, False)


def test_parquet_with_bytes_for_text(tmp_path):
    columns = {"truth": pa.array([b"a"], pa.large_binary()), "pred": pa.array([[b"b", b"a"]])}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert open_run(tmp_path).run.rank.tolist() == [2]


def test_parquet_whose_users_are_a_range_or_a_partition(tmp_path):
    frame = pd.DataFrame({"truth": [1, 2], "pred": [1, 1]}, pd.RangeIndex(5, 9, 2, name="user_id"))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.reset_index().to_parquet(tmp_path / "b", partition_cols=["user_id"])
    assert [row[0] for row in answers(open_run(tmp_path / "a.parquet").run)] == ["5", "7"]
    assert answers(open_run(tmp_path / "b" / "user_id=7").run) == [("7", "2", ["1"])]


def test_agentmove(tmp_path):
    parsed = {"prediction": [HEX, 5], "reason": "why"}
    unparsed = {"input": "Ask", "output": {"raw_response": "No idea"}, "prediction": "", "true": 5}
    write(
        tmp_path / "llama3_8b_agent_v6_12_340_True.json",
        json.dumps({"input": "Ask", "output": parsed, "true": HEX} | parsed),
    )
    write(tmp_path / "llama3_8b_agent_v6_12_1000_False.json", json.dumps(unparsed))
    write(tmp_path / "metrics.json", '{"acc": 0.5}')
    run = open_run(tmp_path).run
    assert (answers(run), run.complete) == ([("12", HEX, [HEX, "5"]), ("12", "5", [])], True)
    assert [run.sample_key(row) for row in (0, 1)] == ["340", "1000"]
    assert (run.details.texts["prompt"][0], run.details.texts["reply"][1]) == ("Ask", "No idea")


@pytest.mark.parametrize(
    ("name", "user", "key"),
    [
        ("gpt-4o_12", "12", "0"),
        ("llama3_8b_12", "12", "0"),
        ("gpt-4o_12_7", "12", "7"),
        ("predictions_gpt_zeroshot_1_12", "12", "0"),
        ("predictions_gpt_zeroshot_1_12_7", "12", "7"),
    ],
)
def test_zero_shot_names(tmp_path, name, user, key):
    write(tmp_path / f"{name}.json", '{"true": 1, "prediction": [1]}')
    run = open_run(tmp_path).run
    assert (run.users[0], run.sample_key(0)) == (user, key)


def test_a_broken_sample_file_is_reported_with_its_line(tmp_path):
    write(tmp_path / "m_1.json", '{"true": 1, "prediction": [1]}')
    write(tmp_path / "m_2.json", '{"true": 1,\n "prediction": [1')
    run = open_run(tmp_path).run
    assert (len(run), left_out(run)[0][0]) == (1, 2)


def test_a_cut_array_loses_only_its_last_sample(tmp_path):
    run = open_run(write(tmp_path / "run.json", json.dumps([*RECORDS, RECORDS[0]])[:-20])).run
    assert (answers(run), run.complete) == (ANSWERS, False)


def test_a_failed_sample_does_not_leave_in_silence(tmp_path):
    write(tmp_path / "m_p_1_2_True.json", '{"true": 1, "prediction": [1]}')
    write(tmp_path / "m_p_1_3_False.json", '{"error": "timeout"}')
    write(tmp_path / "summary.csv", "user_id,true,prediction\n1,1,1\n")
    run = open_run(tmp_path).run
    assert [problem.file[-10:] for problem in run.problems if problem.left_out] == ["False.json"]
