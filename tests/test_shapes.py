"""The table inside a JSON document, and nested keys. All data here is synthetic."""

import json

import pandas as pd
import pytest

import llmmob_tui
from tests.support import SHARED, answers, left_out, open_run, reasons, write

ROWS = [
    {
        "user_id": 1 + n // 3,
        "ground_truth": 10 + n,
        "prediction": [10 + n - n % 2, 3],
        "reason": f"r{n}",
    }
    for n in range(6)
]
ANSWERS = [
    (str(r["user_id"]), str(r["ground_truth"]), list(map(str, r["prediction"]))) for r in ROWS
]
FRAME = pd.DataFrame(ROWS, index=[7, 3, 9, 4, 1, 2])
COLUMNS = FRAME.to_dict("list")


def nested(row):
    reply = {"recommendation": row["prediction"], "reason": row["reason"]}
    return {
        "meta": {"userId": row["user_id"]},
        "response": reply,
        "groundTruth": row["ground_truth"],
    }


SHAPES = {
    **{
        orient: json.loads(FRAME.to_json(orient=orient))
        for orient in ("columns", "index", "split", "records", "table")
    },
    "parallel arrays": {"model": "m", "cutoffs": [1, 5], **COLUMNS},
    "parallel arrays under a key": {"config": {"target": "x"}, "outputs": COLUMNS},
    "rows under a key": {"output": "out/", "target": "next", "log": [{"a": 1}], "results": ROWS},
    "rows two keys down": {"test": {"samples": ROWS}},
    "rows by name": {f"s{n}": row for n, row in enumerate(ROWS)},
    "rows by user": {
        str(user): [
            {k: v for k, v in r.items() if k != "user_id"} for r in ROWS if r["user_id"] == user
        ]
        for user in (1, 2)
    },
    "parallel arrays by user": {
        f"user_{user}": own.drop(columns="user_id").add_suffix("s").to_dict("list")
        for user, own in FRAME.groupby("user_id")
    },
    "a header row": [list(COLUMNS), *FRAME.to_numpy().tolist()],
    "nested keys": list(map(nested, ROWS)),
    "nested keys under a key": {"data": list(map(nested, ROWS))},
}


def upper(value):
    if isinstance(value, dict):
        return {key.upper(): upper(own) for key, own in value.items()}
    return list(map(upper, value)) if isinstance(value, list) else value


SAVED_AS = {
    "plain": json.dumps,
    "bom and crlf": lambda shape: (
        json.dumps(shape, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    ),
    "utf-16": lambda shape: json.dumps(shape).encode("utf-16"),
    "code fence": lambda shape: f"```json\n{json.dumps(shape, indent=1)}\n```\n",
    "capitals": lambda shape: json.dumps(upper(shape)),
}


@pytest.mark.parametrize(
    ("form", "name"),
    [*((form, "run.json") for form in SAVED_AS), ("plain", "run.jsonl"), ("bom and crlf", "run")],
)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_as_the_plain_rows(tmp_path, shape, form, name):
    write(tmp_path / "results" / name, SAVED_AS[form](SHAPES[shape]))
    run = open_run(tmp_path).run
    assert (answers(run), reasons(run), run.problems) == (ANSWERS, [r["reason"] for r in ROWS], ())


def test_rows_without_keys_take_numbered_columns(tmp_path):
    path = write(tmp_path / "a.json", FRAME.to_json(orient="values"))
    run = open_run(path, columns={"user": "1", "truth": "2", "prediction": "3"}).run
    assert answers(run) == ANSWERS


def test_columns_name_nested_keys_with_dots(tmp_path):
    rows = [
        {"target": {"poi": r["ground_truth"], "hour": 9}, "a": {"b": r["prediction"]}} for r in ROWS
    ]
    path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    run = open_run(path, columns={"truth": "target.poi", "prediction": "a.b"}).run
    assert [row[1:] for row in answers(run)] == [row[1:] for row in ANSWERS]
    assert (list(run.details.extras), run.has_users) == (["target.hour"], False)


def test_nested_keys_in_parquet_and_dataframes(tmp_path):
    frame = pd.DataFrame(map(nested, ROWS))
    frame.to_parquet(tmp_path / "a.parquet")
    assert answers(open_run(tmp_path).run) == ANSWERS
    assert llmmob_tui.evaluate(frame)["acc@1"].tolist() == [0.5]


def test_parallel_arrays_of_two_lengths_are_not_paired(tmp_path, llmmob):
    path = write(tmp_path / "a.json", json.dumps({"predictions": [1] * 9, "targets": [1] * 10}))
    result = llmmob("eval", path)
    assert result.status == 2
    assert "10 targets and 9 predictions" in result.err


def test_a_prediction_that_the_map_of_truths_lacks_is_reported(tmp_path):
    document = {"truth": {"s1": 1, "s2": 2}, "prediction": {"s1": 1, "s2": 3, "s3": 3}}
    run = open_run(write(tmp_path / "a.json", json.dumps(document))).run
    assert (len(run), left_out(run)) == (2, [(3, "no true place")])


def test_a_table_after_a_long_array_is_found(tmp_path):
    document = {
        "predictions": [[n, 1, 2, 3] for n in range(80_000)],
        "targets": list(range(80_000)),
    }
    write(tmp_path / "run" / "a.json", json.dumps(document))
    assert (open_run(tmp_path).run.rank == 1).all()


def test_one_file_for_each_sample_without_extensions(tmp_path):
    for n, row in enumerate(ROWS):
        write(tmp_path / f"12_{n}", json.dumps(nested(row) | {"meta": {}}))
    write(tmp_path / "LICENSE", "Do what you like")
    run = open_run(tmp_path).run
    assert (run.rank.tolist(), run.problems, run.has_users) == ([1, 0] * 3, (), False)
    assert run.sample_key(1) == "12_1"


def test_a_grid_cell_in_a_samples_file_is_no_pair_of_rows(tmp_path):
    for n in range(10):
        write(tmp_path / f"m_{n}.json", json.dumps({"true": [12, n], "prediction": [12, 3]}))
    assert open_run(tmp_path).run.rank.tolist() == [n == 3 for n in range(10)]


@pytest.mark.parametrize(
    ("name", "user", "key"),
    [
        ("predictions_llama3_8b_user_split_1_12", "12", "0"),
        ("predictions_llama3_8b_trajectory_split_1_12_7", "12", "7"),
        ("predictions_llama3_8b_trajectory_split_1_7", "?", "7"),
    ],
)
def test_the_split_in_a_name_says_whether_it_ends_in_the_user(tmp_path, name, user, key):
    write(tmp_path / f"{name}.json", '{"true": 1, "prediction": [1]}')
    run = open_run(tmp_path).run
    assert (run.users[0], run.sample_key(0)) == (user, key)


def test_a_harness_log(tmp_path):
    rows = [
        {"doc_id": n, "doc": {"user_id": 4, "text": "?"}, "target": "17", "filtered_resps": [reply]}
        for n, reply in enumerate(["17, 10", " 10 17", '{"prediction": [17]}', "[invalid]"])
    ]
    run = open_run(write(tmp_path / "samples.jsonl", "\n".join(map(json.dumps, rows)))).run
    assert (run.rank.tolist(), run.users[0], run.sample_key(3)) == ([1, 2, 1, 0], "4", "3")


def test_reasons_as_steps_or_as_a_map(tmp_path):
    rows = [
        {"label": 1, "top_k_pois": [1], "reasoning_path": ["First", "then"]},
        {"label": 2, "top_k_pois": [2], "explanations": {"2": "near", "Bar": "far"}},
    ]
    run = open_run(write(tmp_path / "a.json", json.dumps(rows))).run
    assert (reasons(run), run.details.extras) == (["First\nthen", "2: near\nBar: far"], {})


def test_a_row_of_a_document_that_is_no_sample_is_reported(tmp_path):
    run = open_run(write(tmp_path / "a.json", json.dumps({"rows": [{"error": "x"}, *ROWS, 5]}))).run
    assert (answers(run), [line for line, _ in left_out(run)]) == (ANSWERS, [1, 8])


def scored(path, hits, **stated):
    predictions = ["1"] * hits + ["2"] * (4 - hits) + [None]
    return write(path, json.dumps({"predictions": predictions, "targets": ["1"] * 5, **stated}))


def test_a_document_with_its_own_scores_is_a_run_by_itself(tmp_path, llmmob):
    scored(tmp_path / "a.json", 1, model_id="a", accuracy=0.2, by_kind={"new": {"accuracy": 0.9}})
    scored(tmp_path / "b.json", 3, metrics={"Hit@1": 60})
    runs = llmmob("eval", tmp_path, "--format", "json").json
    assert sorted(run["metrics"]["acc@1"] for run in runs) == [0.2, 0.6]
    assert open_run(tmp_path / "a.json").run.metadata["model_id"] == "a"
    assert "stored-score" not in llmmob("check", tmp_path).out


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"accuracy": 0.75}, "leaves out the 1 unanswered sample"),
        ({"results": {"Recall@5": "75.0%"}}, "leaves out the 1 unanswered sample"),
        ({"mrr": 0.61}, "no cause"),
    ],
)
def test_a_stored_score_that_differs_is_explained(tmp_path, llmmob, stated, cause):
    result = llmmob("check", scored(tmp_path / "a.json", 3, **stated), "--format", "json")
    (message,) = [row["message"] for row in result.json if row["check"] == "stored-score"]
    assert (result.status, cause in message, "0.6000" in message) == (0, True, True)


def test_genup_equals_its_stored_accuracies(llmmob, expected):
    files = sorted((SHARED / "genup" / "results").iterdir())
    runs = llmmob("eval", SHARED / "genup", "--format", "json").json
    stored = [json.loads(path.read_text())["accuracy"] for path in files]
    assert sorted(run["metrics"]["acc@1"] for run in runs) == pytest.approx(
        sorted(stored), abs=1e-12
    )
    pair = [path for path in files if path.name.endswith("NYC-POI-FourSquare-NYC-POI.json")]
    assert llmmob("compare", *pair, "--format", "json").json[0]["paired"] == 1429
