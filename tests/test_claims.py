import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from llmmob_tui.analysis.claim_search import find_claims
from llmmob_tui.analysis.claims import unsupported_claims
from llmmob_tui.analysis.context import Prompt, Stay
from llmmob_tui.analysis.mentions import find_mentions
from llmmob_tui.workspace.core import Workspace


def stays(*places):
    return [Stay(str(place), 0, 0) for place in places]


PROMPT = Prompt(history=stays(1, 1, 1, 10, 10, 53, 2), context=stays(1, 4), target=Stay("1", 0, 0))


@pytest.mark.parametrize(
    ("reason", "places"),
    [
        ("At 10:53 AM they were at place 10.", ["10"]),
        ("The top 10 places are 10, 53, and 2.", ["10", "53", "2"]),
        ("They stayed 53 minutes, 2 times, at 1.", ["1"]),
        ("From 2-4 PM, or 2 to 4 hours, on 10 of 10 days: 53%.", []),
        ("As follows:\n1. Place 53\n2. Place ID 99", ["53", "99"]),
        ("These 10 most likely places include place_id=4.0", ["4"]),
    ],
)
def test_which_numbers_are_places(reason, places):
    assert [m.place for m in find_mentions(reason, {"1", "2", "4", "10", "53"})] == places


def test_named_places_in_any_letter_case():
    reason = "From the Old Bridge to the tower, not the towers."
    found = find_mentions(reason, {"old bridge", "bridge", "tower"})
    assert [reason[m.start : m.end] for m in found] == ["Old Bridge", "tower"]


@pytest.mark.parametrize(
    ("reason", "claims"),
    [
        ("They recently visited places 4 and 10.", [("recent", "10")]),
        ("Place 10 has also been visited recently.", [("recent", "10")]),
        ("The user's recent context stays include place 53.", [("recent", "53")]),
        ("They frequently visit places with IDs 1, 10, and 2.", [("frequent", "2")]),
        ("They visited place 53 multiple times.", [("frequent", "53")]),
        ("Place 99 is open late.", [("cited", "99")]),
        ("They have not recently visited place 10.", []),
        ("Given the lack of recent visits to place 10.", []),
        ("Place 53 is visited less frequently.", []),
        ("Options based on the history and recent context include places 10 and 53.", []),
        ("They may try a new place, such as place 99.", []),
        ("They recently visited place 4, and place 1 at 99 minutes past the top 30.", []),
    ],
)
def test_unsupported_claims(reason, claims):
    assert [(claim.kind, claim.place) for claim in unsupported_claims(reason, PROMPT)] == claims


WORDS = st.sampled_from(
    [
        "They recently visited ",
        "the user frequently visits ",
        "place ",
        "Place ID ",
        "places ",
        "has been ",
        "visited recently",
        " in the context",
        " often",
        ", ",
        " and ",
        ". ",
        ".",
        ": ",
        "\n",
        "top ",
        "stop ",
        "at ",
        "not ",
        "but ",
        "é",
        "1",
        "2",
        "4",
        "10",
        "53",
        "99",
        "100",
        "007",
        "10:53",
        "4.0",
        "1. ",
        "The ",
        " times",
    ]
)


@given(st.lists(st.lists(WORDS, max_size=25).map("".join), min_size=1, max_size=20))
@example(["As follows: 1. Place 4. They visited place 99", "53 was visited recently"])
@example(["They recently visited 10. It is 2. Place 53 is visited often."])
def test_the_search_of_a_run_flags_what_the_detail_does(reasons):
    columns = {"history": [1, 1, 1, 10, 10, 53, 2], "context": [1, 4], "truth": 10, "prediction": 4}
    frame = pd.DataFrame([columns | {"reason": reason} for reason in reasons])
    study = Workspace().open_dataframe(frame, "run")
    found = find_claims(study.context)
    for row in range(len(reasons)):
        claims = unsupported_claims(study.run.details.texts["reason"][row], study.prompt(row))
        assert {kind for kind in found if found[kind][row]} == {claim.kind for claim in claims}
