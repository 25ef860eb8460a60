"""The fast way through JSON Lines may only decline. All data here is synthetic."""

import json
import re
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.model.source import Source
from llmmob_tui.reading.json import lines, records
from llmmob_tui.workspace.core import Workspace
from tests.support import answers, open_run, reasons, write

TEXTS = st.text('ab1 ":,\\/\n\té😀[]{}', max_size=6) | st.sampled_from(['", "reason": "', "17"])
SCALARS = st.integers(-1, 20) | TEXTS | st.sampled_from([None, True, 17.0, 0.25, 10**20])
VALUES = SCALARS | st.lists(
    SCALARS | st.lists(SCALARS, max_size=2) | st.just({"id": 3}), max_size=3
)
ROWS = st.fixed_dictionaries(
    {"user": SCALARS, "true": SCALARS, "pred": VALUES, "reason": VALUES, "note": VALUES},
    optional={"error": TEXTS},
)
DAMAGE = st.none() | st.tuples(st.integers(0, 90), st.sampled_from(["", *'"\\,}0 \n']))
USUAL = {"user": 1, "true": 2, "pred": [2], "reason": "Home", "note": 0}


def contents(path):
    run = open_run(path).run
    extras = {n: [own[row] for row in range(len(run))] for n, own in run.details.extras.items()}
    return answers(run), reasons(run), extras, run.line.tolist(), run.problems


@given(st.lists(st.tuples(ROWS, DAMAGE), max_size=4), st.booleans(), st.booleans(), st.booleans())
def test_lines_are_read_as_they_are_one_by_one(tmp_path_factory, rows, is_ascii, is_tight, is_crlf):
    style = {"ensure_ascii": is_ascii, "separators": (",", ":") if is_tight else None}
    texts = [json.dumps(USUAL | {"true": n}, **style) for n in range(9)]
    for row, damage in rows:
        text = json.dumps(row, **style)
        # A float that is typed over stays as it is written, where Python would shorten it.
        if damage and not re.search(r"\d\.\d", text[max(damage[0] - 3, 0) : damage[0] + 3]):
            text = text[: damage[0]] + damage[1] + text[damage[0] + 1 :]
        texts.insert(5, text)
    end = "\r\n" if is_crlf else "\n"
    path = write(tmp_path_factory.mktemp("run") / "a.jsonl", (end.join(texts) + end).encode())
    with patch.object(lines, "_read_usual", return_value=None):
        one_by_one = contents(path)
    assert contents(path) == one_by_one


def test_a_value_is_spelled_alike_on_either_way(tmp_path):
    text = json.dumps(USUAL) + '\n{"user": 1, "true": -0, "pred": [0], "reason": true, "note": 0}\n'
    run = open_run(write(tmp_path / "a.jsonl", text)).run
    assert (run.rank.tolist(), reasons(run)) == ([1, 1], ["Home", "true"])


def test_only_an_unusual_line_is_parsed_alone(tmp_path):
    odd = [17, "[17]", ["Caffè", None, 4], [[1, 2]], None, [{"id": 3}]]
    text = "".join(json.dumps(USUAL | {"pred": own}) + "\n" for own in odd)
    with patch.object(records, "parse_json", wraps=records.parse_json) as parse:
        run = open_run(write(tmp_path / "a.jsonl", text)).run
    assert (run.length.tolist(), parse.call_count) == ([1, 1, 3, 2, 0, 1], 1)


def test_a_score_takes_the_reply_where_a_list_of_numbers_is_no_answer(tmp_path):
    for number, prediction in enumerate([[2], [], [-100], [7, 2]]):
        sample = {"true": 2, "prediction": prediction, "output": {"prediction": [2]}}
        write(tmp_path / f"model_{number}.json", json.dumps(sample))
    scored = Workspace(tmp_path).load(Source(tmp_path, ""), details=False)
    assert scored.rank.tolist() == open_run(tmp_path).run.rank.tolist()
    assert scored.rank[[0, 1, 3]].tolist() == [1, 1, 2]
