import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.model import columnar
from llmmob_tui.model.ids import clean_id, clean_place
from llmmob_tui.model.vocabulary import fold_case
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form, parse_prediction
from llmmob_tui.reading.answers.column import parse_column, true_places

HEX = "4e1234567890123456789012"


@pytest.mark.parametrize(
    "spelling",
    [
        *("17", " 17 ", "17.0", "17.", "'17'", '"17"', "np.int64(17)", "1.7E+01", "１７"),
        *("Decimal('17')", "Array(17, dtype=int32)"),
    ],
)
def test_spellings_of_one_place(spelling):
    assert clean_id(spelling) == "17"


@pytest.mark.parametrize(
    "text", ["007", HEX, "1e3", "12345678901234567890123", "17.5", "NA", "'s-Hertogenbosch"]
)
def test_nothing_else_is_coerced(text):
    assert clean_place(text) == text


@pytest.mark.parametrize(
    ("cell", "places"),
    [
        ("17", ["17"]),
        ("[1610.0]", ["1610"]),
        ("[62, '55', '1']", ["62", "55", "1"]),
        ("[2522, 465, None]", ["2522", "465", ""]),
        ("['09:48', '11:15']", ["09:48", "11:15"]),
        ("[1006, '<next_place_id>']", ["1006", "<next_place_id>"]),
        ("[['Old Bridge', 'Tower']]", ["Old Bridge", "Tower"]),
        ("[{'name': 'Tower', 'p': 0.8}]", ["Tower"]),
        ('[{"rank": 1, "name": "Bar", "poi_id": 17}, {"rank": 2}]', ["17", ""]),
        ("{17: 0.2, 10: 0.7}", ["10", "17"]),
        ("[(17, 0.5), (10, 0.3)]", ["17", "10"]),
        ("[[17, 1.0]]", ["17"]),
        ("[[17.0, 10.0]]", ["17", "10"]),
        ("[(0.5, 17), (1e-05, 10)]", ["17", "10"]),
        ("[('Tower', 5), ('Bar', 3)]", ["Tower", "Bar"]),
        ("[(17, np.float32(0.5))]", ["17"]),
        ("[(1, 17), (2, 30)]", ["17", "30"]),
        ("[(1, 9), (2, 4)]", ["1", "2"]),
        ("{0: 17, 1: 10}", ["17", "10"]),
        ("{'Bar': 0.2, 'Zoo': 0.7}", ["Zoo", "Bar"]),
        ("[[17], [10]]", ["17", "10"]),
        ("tensor([[17, 10]], device='cuda:0')", ["17", "10"]),
        ("[tensor(17), tensor(10, device='cuda:0')]", ["17", "10"]),
        ("tensor(17)", ["17"]),
        ("17 10", ["17", "10"]),
        ("17 | 10", ["17", "10"]),
        (f"{HEX};{HEX[::-1]}", [HEX, HEX[::-1]]),
        ("[17, -100]", ["17", ""]),
        ("Old Bridge", ["Old Bridge"]),
        ("Terminal 1", ["Terminal 1"]),
        ("[['Tower', 2], 'Museum', 1]", ["", "Museum", "1"]),
        (
            """['Tower, East', "St Mark's", 'Hall [A]', 'Città']""",
            ["Tower, East", "St Mark's", "Hall [A]", "Città"],
        ),
        (r"['St Mark\'s', 'a\\b']", ["St Mark's", "a\\b"]),
        (r'["Citt\u00e0", "\ud83d\ude00", null]', ["Città", "😀", ""]),
        ("[17 10 18]", ["17", "10", "18"]),
        ("[ 7 10\n 18]", ["7", "10", "18"]),
        ("[17. 10.]", ["17", "10"]),
        ("['a' 'b']", ["a", "b"]),
        ("[np.int64(17), np.str_('a b')]", ["17", "a b"]),
        ("{17,10,3}", ["17", "10", "3"]),
        ("array([17, 10], dtype=int32)", ["17", "10"]),
        ("(17, 10)", ["17", "10"]),
        ("(17,)", ["17"]),
        ("17, 10", ["17", "10"]),
        ("[17,10,]", ["17", "10"]),
        ("[17, 17, '', 3]", ["17", "17", "", "3"]),
        (f"[{HEX}, 007]", [HEX, "007"]),
        ("[‘Tower’, ‘Museum’]", ["Tower", "Museum"]),
        ("Tower, East", ["Tower, East"]),
        ("[Closed] Museum", ["[Closed] Museum"]),
        ("(Old) Town", ["(Old) Town"]),
    ],
)
def test_what_models_write(cell, places):
    assert list(parse_prediction(cell).places) == places


@pytest.mark.parametrize(
    "cell",
    [
        *["", " ", "[]", "[[]]", "None", "null", "NaN", "-100", "-100.0", "PARSE_ERROR"],
        *["[1, 2", "[1,, 2]", "[1, 2 3]", "[oops]", "[1] [2]", "{'a': 1}", "[print('x')]"],
        *["[None, None]", "['']", "[-100]", "['PARSE_ERROR']", "PROCESSING_ERROR", "[{'p': 1}]"],
        "PARSE_ERROR: Expecting value: line 1 column 1",
    ],
)
def test_no_answer(cell):
    assert parse_prediction(cell) == ((), Form.PLAIN)


def test_only_a_changed_spelling_counts_as_a_repair():
    forms = [parse_prediction(cell).form for cell in ["[1, 2]", "['a']", "1", "[1.0]", "[[1]]"]]
    assert forms == [Form.PLAIN] * 3 + [Form.REPAIRED] * 2


NAMES = st.text("abéΩ '\",[]\\", max_size=6).map(lambda text: f"x{text}y")
PLACES = st.lists(st.integers(0, 10**20) | NAMES, min_size=1, max_size=6)
FRAGMENTS = [
    *"[](){},,  '\"\\\n.:-é’",
    ", ",
    "1",
    "17",
    "007",
    "12345678",
    "2.0",
    "None",
    "'a'",
    "-100",
]
NOISE = st.lists(
    st.sampled_from([*FRAGMENTS, "np.int64(3)", "nan", "a", "|", '"a b"']), max_size=9
).map("".join)
LISTS = NOISE | NOISE.map("[{}]".format) | PLACES.map(repr) | PLACES.map(json.dumps)
WRAPPERS = st.sampled_from(
    ["%s", "tensor(%s)", '{"prediction": %s}', '```json\n{"reason": "[1]", "prediction": %s, "a']
)
WORDS = [
    "Old",
    "é",
    "e\u0301",
    "北京",
    "4b05",
    "4e12",
    "17",
    "1.",
    "(2)",
    "[3]",
    "St Mark's",
    ",",
    "None",
]
WORDS += [
    "n/a",
    "Error",
    "top",
    "I predict",
    "POI id",
    "assistant",
    "4b058692f964a520ba6622e3",
    "-",
]
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
ITEMS = st.lists(PHRASES | st.sampled_from([17, 2.0, 0.5, None, {"id": 3}, {"a": "b"}]), max_size=4)
NAMED = (ITEMS | ITEMS.map(lambda items: [items])).flatmap(
    lambda items: st.sampled_from([repr(items), json.dumps(items), repr(items).replace(",", "")])
)
CELLS = PHRASES | NAMED | LISTS | st.builds(str.__mod__, WRAPPERS, LISTS) | st.text(max_size=12)


@given(PLACES, st.sampled_from([repr, json.dumps, lambda places: repr(tuple(places))]))
def test_any_python_or_json_list_is_read_back(places, spell):
    assert list(parse_prediction(spell(places)).places) == [str(place) for place in places]


@given(st.lists(CELLS, min_size=1, max_size=12))
def test_a_column_is_parsed_as_its_cells_are(cells):
    reader = AnswerReader()
    parsed = parse_column(columnar.strings(["[1, 2]", *cells]).slice(1), reader)
    labels, edges = parsed.labels.to_pylist(), parsed.lists.offsets
    for row, cell in enumerate(cells):
        places = tuple(labels[item] for item in parsed.lists.items[edges[row] : edges[row + 1]])
        assert (places, parsed.form[row]) == reader.guesses(cell)


@given(st.lists(CELLS, min_size=1, max_size=12))
def test_a_column_of_truths_is_read_as_its_cells_are(cells):
    reader = AnswerReader()
    labels, index = true_places(columnar.strings(cells), reader)
    assert columnar.take(labels, index).to_pylist() == list(map(reader.truth, cells))


def test_letter_case_is_folded_as_python_does():
    letters = [chr(code) for code in range(1, 0xD800)]
    folded = fold_case(columnar.strings(letters)).to_pylist()
    assert folded == [letter.casefold() for letter in letters]
