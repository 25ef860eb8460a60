import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmmob_tui.filters.matching import FIELDS, complete, select
from llmmob_tui.filters.syntax import FilterError
from llmmob_tui.support.wording import quoted
from tests.support import HEADER, RUNS, csv_text, open_run, write

ROWS = [
    (1, 17, [17, 3], "Late at NIGHT, at 10:53", "a", 0.5),
    (1, 3, [17, 3], "The user's bar", "b", 2),
    (2, "Old Bridge", [1, 2, 3, 4, 5, "Old Bridge"], "night club", "b", 10),
    (3, 17, "", "", "", ""),
]


@pytest.fixture
def study(tmp_path):
    return open_run(
        write(tmp_path / "1.csv", csv_text(ROWS, HEADER.strip() + ",cluster,Run Time\n"))
    )


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("night", [0, 2]),
        ("night late", [0]),
        ('"at night"', [0]),
        ("user's", [1]),
        ("10:53", [0]),
        ("/bar|club$/", [1, 2]),
        ("-night", [1, 3]),
        ("user:1", [0, 1]),
        ("user:2,3", [2, 3]),
        ("-user:1 !user:3", [2]),
        ("user:>1", [2, 3]),
        ("truth:17.0", [0, 3]),
        ('truth:"old bridge"', [2]),
        ("truth:/^old/", [2]),
        ("guess:17", [0, 1]),
        ("guess:none", [3]),
        ("listed:3", [0, 1, 2]),
        ("rank:2", [1]),
        ("rank:>5", [2, 3]),
        ("rank:2..6", [1, 2]),
        ("rank:none", [3]),
        ("kind:no-answer", [3]),
        ("KIND:ranked position:1", [1]),
        ("cluster:B", [1, 2]),
        ("run_time:>=2", [1, 2]),
        ("user:99", []),
    ],
)
def test_selection(study, text, rows):
    assert select(study, text).tolist() == rows


@pytest.mark.parametrize(
    ("text", "culprit", "message"),
    [
        ("night usr:1", "usr:1", "did you mean user?"),
        ("kind:overloked", "kind:overloked", "did you mean overlooked?"),
        ("rank:high", "rank:high", "not a number"),
        ('a "open', '"open', "never closed"),
        ("/(/", "/(/", "invalid regular expression"),
        ("user:", ":", "value is missing"),
        ("a OR b", "OR", "no OR"),
        ("hour:8", "hour:8", "needs the target.s time"),
        ("kind:overlooked", "kind:overlooked", "needs earlier stays"),
        ("rank>5", "rank>5", "write rank:>5"),
        ("change:fixed", "change:fixed", "needs a comparison"),
    ],
)
def test_a_mistake_is_explained_and_located(study, text, culprit, message):
    with pytest.raises(FilterError, match=message.replace("?", r"\?")) as error:
        select(study, text)
    assert text[error.value.start : error.value.end] == culprit


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("us", "user:"),
        ("a -clu", "a -cluster:"),
        ("kind:hit,ov", "kind:hit,overlooked"),
        ("zz", None),
    ],
)
def test_completion(study, typed, completed):
    assert complete(study, typed) == completed


def test_claims_select_samples_whose_reason_makes_one():
    study = open_run(RUNS / "top10")
    rows = select(study, "claim:recent")
    assert 0 < len(rows) < len(select(study, '"recently visited"'))
    for row in rows:
        named = study.run.details.texts["reason"][row].split("visited place ")[1].split(".")[0]
        assert named not in [stay.place for stay in study.prompt(row).context]


WORDS = st.sampled_from([*(f"{name}:" for name in FIELDS), *" -!\"'/\\,>.(1aé", "..", "none"])


@given(st.lists(WORDS, max_size=6).map("".join))
def test_any_text_selects_or_is_explained(study, text):
    with contextlib.suppress(FilterError):
        assert set(select(study, text).tolist()) <= {0, 1, 2, 3}


@given(st.text("a1 \"'\\/,:-<", min_size=1, max_size=6).map(lambda text: f"x{text}y"))
def test_a_drill_down_finds_any_id(tmp_path_factory, user):
    path = write(
        tmp_path_factory.mktemp("run") / "1.csv", csv_text([("other", 1, 1, ""), (user, 1, 1, "")])
    )
    assert select(open_run(path), f"user:{quoted(user)}").tolist() == [1]
