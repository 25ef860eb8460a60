"""Batch output, and true places kept in another file. The shapes follow the makers' types."""

import json

import pandas as pd
import pytest

import llmmob_tui
from tests.support import answers, left_out, open_run, reasons, write

TRUTHS = (
    "custom_id,user_id,ground_truth,city\nq0,1,17,Rome\nq1,1,3,Rome\nq2,2,5,Oslo\nq3,2,6,Oslo\n"
)
ANSWERS = {"q0": ("1", "17", ["17", "3"]), "q1": ("1", "3", ["4"]), "q2": ("2", "5", [])}
ANSWERS["q3"] = ("2", "6", [])
USAGE = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
OTHER_USAGE = {"input_tokens": 90, "output_tokens": 10}
CACHED = {"input_tokens": 30, "cache_read_input_tokens": 60, "cache_creation_input_tokens": None}


def chat(text, cut, **message):
    choice = {"message": {"role": "assistant", "content": text, **message}}
    choice["finish_reason"] = "length" if cut else "stop"
    return {
        "response": {"status_code": 200, "body": {"choices": [choice], "usage": USAGE}},
        "error": None,
    }


def responses(text, cut):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Maybe [9]."}]},
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        },
    ]
    body = {"object": "response", "output": output, "usage": OTHER_USAGE, "text": {"format": {}}}
    body["incomplete_details"] = {"reason": "max_output_tokens"} if cut else None
    return {"response": {"status_code": 200, "body": body}}


def messages(text, cut):
    content = [{"type": "thinking", "thinking": "Maybe [9]."}, {"type": "text", "text": text}]
    message = {"type": "message", "role": "assistant", "content": content}
    message["usage"] = OTHER_USAGE | CACHED
    message["stop_reason"] = "max_tokens" if cut else "end_turn"
    return {"result": {"type": "succeeded", "message": message}}


INTERFACES = {
    "openai chat": (
        chat,
        {"response": None, "error": {"code": "batch_expired", "message": "Late"}},
    ),
    "openai responses": (
        responses,
        {"response": {"status_code": 429, "body": {"error": {"message": "Late"}}}, "error": None},
    ),
    "vllm": (
        lambda text, cut: chat(text, cut, reasoning="Maybe [9].", tool_calls=[]),
        {"response": {"status_code": 400, "request_id": "r", "body": None}, "error": "Late"},
    ),
    "anthropic": (
        messages,
        {"result": {"type": "errored", "error": {"type": "error", "error": {"message": "Late"}}}},
    ),
}


def batch(folder, interface="openai chat"):
    answer, failure = INTERFACES[interface]
    rows = [
        {"custom_id": "q2", **failure},
        {"custom_id": "q1", **answer("1. 4\n2. 3", True)},
        {"custom_id": "q0", **answer('{"prediction": [17, 3], "reason": "Home"}', False)},
    ]
    return write(folder / "output.jsonl", "".join(json.dumps(row) + "\n" for row in rows)).parent


def by_name(run):
    return {run.sample_key(row): own for row, own in enumerate(answers(run))}


@pytest.mark.parametrize("interface", INTERFACES)
def test_batch_output(tmp_path, interface):
    run = open_run(batch(tmp_path / "run", interface), truth=write(tmp_path / "t.csv", TRUTHS)).run
    assert (by_name(run), run.complete) == (ANSWERS, True)
    row = {run.sample_key(row): row for row in range(4)}
    extras = run.details.extras
    assert [extras[name][row["q0"]] for name in ("input_tokens", "output_tokens")] == ["90", "10"]
    assert (extras["city"][row["q0"]], extras["city"][row["q3"]]) == ("Rome", "Oslo")
    assert extras["error"][row["q2"]] == "Late"
    assert reasons(run)[row["q0"]] == (
        "Home" if interface == "openai chat" else "Maybe [9].\n\nHome"
    )


def test_geminis_batch_output(tmp_path):
    parts = [{"text": "Maybe [9].", "thought": True}, {"text": "1. 17\n2. 3"}]
    usage = {"candidatesTokenCount": 4, "thoughtsTokenCount": 6}
    candidates = [{"content": {"parts": parts}, "finishReason": "MAX_TOKENS"}]
    rows = [
        {"key": "q0", "response": {"candidates": candidates, "usageMetadata": usage}},
        {"key": "q1", "error": {"code": 3, "message": "Late"}},
    ]
    write(tmp_path / "run" / "a.jsonl", "\n".join(map(json.dumps, rows)))
    run = open_run(tmp_path / "run", truth=write(tmp_path / "t.csv", TRUTHS)).run
    assert (answers(run)[0][2], run.details.extras["output_tokens"][0]) == (["17"], "10")
    assert (run.details.extras["error"][1], run.complete) == ("Late", True)


def test_an_answer_in_a_tool_call(tmp_path):
    call = {"function": {"name": "answer", "arguments": '{"prediction": [17]}'}}
    use = {"role": "assistant", "content": [{"type": "tool_use", "input": {"prediction": [3]}}]}
    rows = [
        {"custom_id": "q0", **chat(None, False, tool_calls=[call])},
        {"custom_id": "q1", "result": {"type": "succeeded", "message": use}},
    ]
    path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    assert open_run(path, truth=write(tmp_path / "t.csv", TRUTHS)).run.rank.tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
def test_the_table_may_have_any_format_and_lie_among_the_results(tmp_path, suffix):
    table = pd.read_csv(write(tmp_path / "t.csv", TRUTHS)).rename(columns={"custom_id": "ID"})
    path = batch(tmp_path / "run") / f"truths.{suffix}"
    savers = {"jsonl": lambda: table.to_json(path, orient="records", lines=True)}
    savers.get(suffix, lambda: getattr(table, f"to_{suffix}")(path))()
    write(path.parent / "llmmob.toml", f'truth = "{path.name}"')
    run = open_run(path.parent).run
    assert (by_name(run), run.problems) == (ANSWERS, ())


def test_answers_in_a_table_or_a_map_or_a_dataframe(tmp_path):
    truth = write(tmp_path / "t.csv", TRUTHS.replace("ground_truth", "gold"))
    options = {"truth": truth, "columns": {"truth": "gold"}}
    table = write(tmp_path / "a.csv", 'id,prediction\nQ0,"[17, 3]"\nq1,4\n')
    mapping = write(tmp_path / "a.json", '{"q0": [17, 3], "q1": 4, "q2": null}')
    for path in (table, mapping):
        assert sorted(answers(open_run(path, **options).run)) == sorted(ANSWERS.values())
    assert llmmob_tui.evaluate(pd.read_csv(table), **options)["acc@1"].tolist() == [0.25]


def test_a_row_of_totals_is_no_truth(tmp_path):
    truth = write(tmp_path / "t.csv", TRUTHS + "Total,6,31,\n")
    assert by_name(open_run(batch(tmp_path / "run"), truth=truth).run) == ANSWERS


def test_names_that_users_share(tmp_path):
    truth = write(tmp_path / "t.csv", "user,sample_idx,label\n1,0,17\n2,0,5\n")
    path = write(tmp_path / "a.csv", "user,sample_idx,pred\n2,0,5\n1,0,5\n")
    assert answers(open_run(path, truth=truth).run) == [("2", "5", ["5"]), ("1", "17", ["5"])]


def test_an_answer_without_a_truth_is_left_out(tmp_path):
    truth = write(tmp_path / "t.csv", TRUTHS.replace("q1,", "q9,"))
    run = open_run(batch(tmp_path / "run"), truth=truth).run
    assert left_out(run) == [(2, "t.csv has no true place for sample 'q1'")]


def test_a_run_with_other_samples_keeps_its_own_truths(tmp_path):
    path = write(tmp_path / "a.csv", "sample_id,true,pred\nx,5,5\n")
    assert len(open_run(path, truth=write(tmp_path / "t.csv", TRUTHS)).run) == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TRUTHS + "q0,1,99,Rome\n", "t.csv:6: sample 'q0' has another true place on line 2"),
        ("user_id,ground_truth\n1,17\n", "t.csv: has no column custom_id"),
        (TRUTHS.replace("q", "r"), "t.csv has no true place for sample"),
        (None, "t.csv: no such file"),
    ],
)
def test_a_table_that_does_not_fit_is_an_error(tmp_path, llmmob, table, cause):
    truth = write(tmp_path / "t.csv", table) if table else tmp_path / "t.csv"
    result = llmmob("eval", batch(tmp_path / "run"), "--truth", truth)
    assert result.status == 2
    assert cause in result.err


def test_batch_output_alone_asks_for_the_truths(tmp_path, llmmob):
    assert "--truth FILE" in llmmob("eval", batch(tmp_path / "run").parent).err


def test_an_unusable_truth_is_reported_once_at_its_line_of_the_table(tmp_path):
    truths = TRUTHS.replace("q1,1,3", "q1,1,nan").replace("q3,2,6", "q3,2,n/a")
    table = write(tmp_path / "test.csv", truths)
    path = write(tmp_path / "run" / "a.csv", "custom_id,prediction\nq1,4\nq0,17\nq2,5\n")
    run = open_run(path, truth=table).run
    assert [(own.file, own.line) for own in run.problems] == [(str(table), 3), (str(table), 5)]
    assert (len(run), run.complete) == (2, False)


def test_a_file_of_nothing_but_unusable_truths_reports_them_once(tmp_path):
    table = write(tmp_path / "test.csv", TRUTHS.replace("q1,1,3", "q1,1,nan"))
    alone = write(tmp_path / "run" / "a.csv", "custom_id,prediction\nq1,4\n")
    with pytest.raises(
        llmmob_tui.LlmmobError, match=r"test\.csv has no true place for its samples"
    ):
        open_run(alone, truth=table)
    write(tmp_path / "run" / "b.csv", "prediction,custom_id\n17,q0\n5,q2\n")
    problems = open_run(alone.parent, truth=table).run.problems
    assert [(own.file, own.line) for own in problems if own.left_out] == [(str(table), 3)]
