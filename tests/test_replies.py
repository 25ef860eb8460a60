"""Ranked places and reasons out of a model's raw reply. All replies here are synthetic."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.model import columnar
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.answers.column import parse_column
from llmmob_tui.reading.answers.reply import reason_in
from llmmob_tui.reading.limits import MAX_REPLY

A, B, C = "4e1234567890123456789012", "4b058692f964a520ba6622e3", "000000000000000000000007"
READER = AnswerReader()


def taken(reply, **options):
    return "|".join(READER.guesses(reply, **options).places)


REPLIES = {
    '{"prediction": [17, 10], "reason": "Not [3, 4]."}': "17|10",
    '{"reason": "My \'prediction\': [3].", "confidence": 1, "Prediction": ["17", 10.0]}': "17|10",
    '{"prediction": 17}': "17",
    '{"prediction": "17, 10"}': "17|10",
    '{"prediction": "[17, 10]"}': "17|10",
    '{"prediction": "Old Bridge", "reason": "17"}': "Old Bridge",
    '{"next_place_id": 17, "predicted_time": 9}': "17",
    '{"result": {"top_5": [17, 10]}}': "17|10",
    '{"predictions": [{"rank": 1, "place_id": 17}, {"rank": 2, "place_id": 10}]}': "17|10",
    '{"prediction": [17, null, 10]}': "17||10",
    f'{{"prediction": [{A}, 007], "reason": "x"}}': f"{A}|007",
    '{"prediction": [Old Bridge, Tower]}': "Old Bridge|Tower",
    '{"prediction": ["a // b" "c"]}': "a // b|c",
    "{'prediction': [17, // seen 2 times, it's [home]\n 10 /* 5 */, 3, # or 4\n]}": "17|10|3",
    "{prediction: [17, 10], reason: near}": "17|10",
    "{“prediction”: [“17”, “10”]}": "17|10",
    '{\\"prediction\\": [17, 10]}': "17|10",
    'Sure! {"prediction": [17, 10]} Hope that helps with 3 and [4].': "17|10",
    'Format: {"prediction": [...]}. Draft {"prediction": [3]}, no: {"prediction": [17]}': "17",
    '```json\r\n{\r\n  "recommendation": [\r\n    "17",\r\n    "10"\r\n  ]\r\n}\r\n```': "17|10",
    '<think>{"prediction": [3]}?</think>\n```json\n{"prediction": [17]}\n```': "17",
    "Maybe [3].</think>\n17": "17",
    "<think>3?</think>Old Bridge": "Old Bridge",
    "<think>3?</think> <answer>17, 10</answer>": "17|10",
    "So \\boxed{17}": "17",
    "17<|eot_id|>": "17",
    "[17, 10]</s> [3]": "17|10",
    "```\n[17, 10]\n```": "17|10",
    "The history is [3, 4]. I predict [17, 10] for 9:30.": "17|10",
    "[17, 10]\n\nPlace 3 is less likely than these.": "17|10",
    "[Old Bridge, Tower]": "Old Bridge|Tower",
    "Prediction: 17, 10\nReason: 3 visits": "17|10",
    "**Final answer:** [17, 10]": "17|10",
    "1. Look at the history.\n2. Mind the time.\nAnswer: Old Bridge": "Old Bridge",
    "Answer: Place 17": "17",
    "Top 3:\n1. 17\n2. 10\n3. 3": "17|10|3",
    "Top 3:\r\n1) 17\r\n2) 10\r\n": "17|10",
    "Predictions:\n1. 17\n\n2. 10": "17|10",
    "1. 17": "17",
    "Top 2: 1. 17, 2. 10": "17|10",
    "Top 1: 17\nTop 2: 10": "17|10",
    "**Prediction:**\n* 17\n* 10": "17|10",
    "Prediction:\n17\nReason: home": "17",
    "Answer: 1. It is home.": "1",
    "Top 3 most frequent: 3, 4, 5\n\n1. Place: 17\n2. Place: 10": "17|10",
    '{"top1": 17, "top2": 10}': "17|10",
    '{"top_1": 17, "top_5": [17, 10], "top_1_reason": "3"}': "17|10",
    'So: [{"prediction": 17, "p": 0.6}, {"prediction": 10, "p": 0.2}]': "17|10",
    'So: {"predictions": [{"prediction": 17}, {"prediction": 10}]}': "17|10",
    "User 5 will visit POI id 17 10 minutes later, 3 times.": "17",
    "1. 17 2. 10 3. 3": "17|10|3",
    "1. **Place 17** - 5 visits\n   - at 9:00\n   - 3 times\n2. **POI ID: 10** (2 visits)": "17|10",
    "Steps:\n1. Check the 5 stays.\n2. Rank them.\n\nPlaces:\n1. 17\n2. 10": "17|10",
    "- 17: home\n- 10: work": "17|10",
    "* 17\n* 10\n\nNotes:\n* Mornings matter": "17|10",
    "1. Old Bridge - near\n2. St Mark's (0.3): far\n": "Old Bridge|St Mark's",
    "1. 7 Eleven\n2. Terminal 1": "7 Eleven|Terminal 1",
    f"1. Bar ({A})\n2. Gym (ID: {B})": f"{A}|{B}",
    f"I think {A}, then {B} or {A}, since 12 visits were made.": f"{A}|{B}",
    "<answer>: At 2012-04-01 10:00:00, user 5 will visit POI id 3762.\n": "3762",
    "At 10:00, user 5 will visit POI id 37.<question>: user 6 will visit POI id 9.": "37",
    "The next location is 17.": "17",
    "POI id 3762.": "3762",
    "3762.": "3762",
    "After 3 stays, the answer is 17.": "17",
    "17\n\nIt was visited 3 times.": "17",
    "It was visited 3 times.\n**17, 10**": "17|10",
    "<a_12><b_3><c_7>": "<a_12><b_3><c_7>",
    "It is <a_12> <b_3><c_7><a_1><b_2><c_3><d_0>.": "<a_12><b_3><c_7>|<a_1><b_2><c_3><d_0>",
    '["1. 17\\n2. 10"]': "17|10",
    '["User 5 will visit POI id 17.", "User 5 will visit POI id 10."]': "17|10",
    '{"预测": [17, 10], "原因": "3"}': "17|10",
    '{"prediction": {"1": 17, "2": 10}}': "17|10",
    "<reasoning>I predict [3].</reasoning>\n17, 10": "17|10",
    "Prediction: 17\n<reasoning>Seen 3 times</reasoning>": "17",
    "[THINK]I predict [3].[/THINK]17": "17",
    "<|channel|>analysis<|message|>I predict [3].<|end|><|start|>assistant"
    "<|channel|>final<|message|>17<|return|>": "17",
    "<pad> 17</s><pad>": "17",
    "<next_poi_id>17</next_poi_id>": "17",
    "So <next_place_id> = 17": "17",
    "So $\\boxed{\\text{17}}$": "17",
    "Seen 3 times.\n#### 17": "17",
    "| Rank | Place | Place ID |\n|--|--|--|\n| 1 | Bar | 17 |\n| 2 | Gym | **10** |": "17|10",
    "The two most likely next places are 17 (home) and 10, at 9.": "17|10",
    "The next place is 2 km away. The user is likely to go to **Place 17** next.": "17",
    "Prediction: Place 17 (60%), Place 10 (40%)": "17|10",
    "Prediction: Old Bridge, Zoo, St Mark's\nReason: near": "Old Bridge|Zoo|St Mark's",
    "Top 2:\n1. 17\n2. 10\n\n**Reasoning:**\n- 3 was visited once\n- 4 is far": "17|10",
    json.dumps([['{"prediction": [17, 10]}']]): "17|10",
}
CUT = {
    '{"prediction": [17, 10], "reason": "Becau': "17|10",
    '{"prediction": [17, 10, 3': "17|10",
    '{"prediction": ["Tower", "Old Bri': "Tower",
    '{"prediction": [(17, 0.5), (10': "17",
    '{"prediction": 17': "",
    "[17, 10, 3": "17|10",
    "```\n1. 17\n2. 1": "17",
    "<answer>17, 1": "17",
    "1. 17 - home\n2. 10 - work\n3. 3": "17|10",
    f"1. {A}\n2. {B[:9]}": A,
    f"Either {A} or {B[:23]}": A,
    "<a_1><b_2><c_3> <a_4><b_5><c_": "<a_1><b_2><c_3>",
    "<a_1><b_2><c_3> <a_4><b_5>": "<a_1><b_2><c_3>",
}
NO_ANSWER = [
    f'{{"prediction": [], "reason": "Neither {A} nor [17] fits."}}',
    '{"reason": "The stays were [17, 10]", "predi',
    '{"error": {"code": 429, "id": 17}}',
    '<think>It must be {"prediction": [17]}',
    "The stays were [17, 10].\nI cannot tell.",
    "PARSE_ERROR: [17, 10",
    '{"history": [17, 10]}',
    "The last stays were at home (ID: 1) and at work.\nI cannot tell.",
    "| Place | Visits |\n|--|--|\n| 17 | 3 |\n| 10 | 1 |",
]


@pytest.mark.parametrize(("reply", "places"), (REPLIES | CUT).items())
def test_what_is_taken(reply, places):
    assert taken(reply) == places


@pytest.mark.parametrize(
    "template",
    [
        "<s>[INST] {0} [/INST] 4</s>[INST] {0} [/INST] {1}</s>",
        "<|im_start|>user\n{0}<|im_end|>\n<|im_start|>assistant\n{1}<|im_end|>",
        "<|start_header_id|>user<|end_header_id|>\n\n{0}<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\n{1}<|eot_id|>",
        "<start_of_turn>user\n{0}<end_of_turn>\n<start_of_turn>model\n{1}",
        "### Instruction:\n{0}\n\n### Response:\n{1}",
        "system\nBe brief.\nuser\n{0}\nassistant\n{1}",
        "system\n\nBe brief.user\n\n{0}assistant\n\n{1}",
    ],
)
def test_the_prompt_in_a_decoded_conversation_is_no_answer(template):
    prompt = 'Answer as {"prediction": [3], "reason": "why"}.'
    assert taken(template.format(prompt, "17, 10")) == "17|10"
    assert (taken(template.format(prompt, "")), reason_in(template.format(prompt, "17"))) == (
        "",
        "",
    )


@pytest.mark.parametrize("reply", NO_ANSWER)
def test_nothing_is_made_up(reply):
    assert taken(reply) == ""


@pytest.mark.parametrize(
    "name",
    [
        "1. FC Köln",
        "Top of the Rock",
        "Pier 39",
        "Next: Level",
        "Answer Bar",
        "A-1 Diner",
        "Place 17",
    ],
)
def test_a_name_is_no_reply(name):
    assert (READER.guesses(name), READER.truth(name)) == (((name,), Form.PLAIN), name)


@pytest.mark.parametrize(
    ("label", "place"),
    [
        ("<answer>: At 2012-04-01 10:00:00, user 5 will visit POI id 3762.\n", "3762"),
        ('{"prediction": [17]}', "17"),
        ('{"id": 17, "name": "Bar"}', "17"),
        ("<a_12><b_3><c_7></s>", "<a_12><b_3><c_7>"),
        ("tensor([17])", "17"),
    ],
)
def test_a_label_may_be_worded_as_a_reply(label, place):
    assert READER.truth(label) == place


@pytest.mark.parametrize(
    ("pattern", "reply", "places"),
    [
        (r"#(\d+)", "<think>#3</think> Go to #17, or #10", ("17", "10")),
        (r"=> (.*)", "Not [3] => 17, 10", ("17", "10")),
        (r"v\d+", 'v17 {"prediction": [3]}', ("v17",)),
        (r"#(\d+)", '{"prediction": [3]}', ("3",)),
        (r"^\d+", '["17 (Bar)", "Home", "10 (Gym)"]', ("17", "Home", "10")),
    ],
)
def test_a_pattern_of_ones_own_goes_first(pattern, reply, places):
    assert AnswerReader(pattern=re.compile(pattern)).guesses(reply) == (places, Form.EXTRACTED)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ('{"prediction": [1], "reason": "Caf\\u00e9,\\nthen home"}', "Café,\nthen home"),
        ('<think>Hm.</think>{"prediction": [1], "Reasoning": "At 10:53 on', "Hm.\n\nAt 10:53 on"),
        ("{'prediction': [1], 'reason': 'It is near'}", "It is near"),
        ('{"prediction": [1], "explanations": {"1": "home", "2": "work"}}', "1: home\n2: work"),
        ("Home is near.\nAnswer: 1", "Home is near.\nAnswer: 1"),
        ("[1, 2]", ""),
    ],
)
def test_the_reason(reply, reason):
    assert reason_in(reply) == reason


def test_an_answer_past_the_limit_is_not_looked_for():
    assert taken("so\n" * (MAX_REPLY // 3 - 9) + "Answer: 17") == "17"
    assert taken("so\n" * (MAX_REPLY // 3) + "Answer: 17") == ""


IDS = st.lists(st.integers(0, 10**6).map(str), min_size=1, max_size=6) | st.lists(
    st.text("0123456789abcdef", min_size=23, max_size=23).map("4{}".format),
    min_size=1,
    max_size=6,
    unique=True,
)
STYLES = st.sampled_from(
    [
        lambda ids: json.dumps({"prediction": ids, "reason": "At 10:53 [often], 3 of 5."}),
        lambda ids: json.dumps({"why": "It's 5.", "Recommendation": ids}, indent=2),
        lambda ids: f"<think>[7, 8]?</think>\nHere:\n```json\n{{'prediction': {ids}}}\n```",
        lambda ids: "{'prediction': [" + "".join(f"{x}, // 2 times\n" for x in ids) + "]}",
        lambda ids: f"After 3 stays, I predict [{', '.join(ids)}].",
        lambda ids: "Top 10:\n" + "\n".join(f"{n}. {x}" for n, x in enumerate(ids, 1)),
        lambda ids: "\n".join(f"- **{x}** (seen 2 times)" for x in ids),
        lambda ids: "| # | POI |\n|-|-|\n" + "\n".join(f"| 1 | {x} |" for x in ids),
        lambda ids: "Answer: " + ", ".join(f"Place {x} (5%)" for x in ids),
        lambda ids: f"The likely places are {', '.join(ids)}.",
        lambda ids: f"Prediction: {', '.join(ids)}\nReason: 9 visits",
        lambda ids: f"At 10:00, user 5 will visit POI id {', '.join(ids)}.",
    ]
)


@given(IDS, STYLES)
def test_a_whole_reply_is_read_back(ids, style):
    assert list(READER.guesses(style(ids)).places) == ids


@given(IDS, STYLES)
def test_a_cut_never_gives_a_shortened_id(ids, style):
    reply = style(ids)
    for end in range(len(reply)):
        found = [p for p in READER.guesses(reply[:end], cut=True).places if p]
        assert found == ids[: len(found)], reply[:end]


@given(IDS, st.booleans())
def test_cut_json_needs_no_notice_of_the_cut(ids, as_text):
    reply = '{"prediction": ' + (json.dumps(ids) if as_text else f"[{', '.join(ids)}]") + "}"
    for end in range(1, len(reply)):
        found = list(READER.guesses(reply[:end]).places)
        assert found == ids[: len(found)], reply[:end]


PIECES = [*"[]{}()\"',:\n\\ #*-", "17", "1. ", "//", "/*", "```", "<think>", "</think>", "<answer>"]
PIECES += [
    '"prediction": ',
    '{"reason": ',
    "Answer: ",
    "will visit POI id ",
    "<a_1>",
    "[INST]",
    "[/INST]",
    "</s>",
    "<reasoning>",
    "| Rank | ID |\n|-|-|\n",
    "|",
    "<b_2>",
    A,
    "x",
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=40)


@given(st.lists(NOISE, min_size=1, max_size=5), st.booleans())
def test_any_text_is_read_without_a_crash_and_alike_in_a_column(cells, cut):
    parsed = parse_column(columnar.strings(cells), READER)
    labels, edges = parsed.labels.to_pylist(), parsed.lists.offsets
    for row, cell in enumerate(cells):
        places = tuple(labels[item] for item in parsed.lists.items[edges[row] : edges[row + 1]])
        assert (places, parsed.form[row]) == READER.guesses(cell)
        for place in READER.guesses(cell, cut=cut).places:
            assert not place.isdecimal() or not cell.isascii() or place in cell or "\\" in cell
        assert isinstance(reason_in(cell) + READER.truth(cell), str)
