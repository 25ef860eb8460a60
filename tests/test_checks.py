import random

import pytest

import llmmob_tui
from tests.support import HEADER, csv_text, write, write_run


def counts(path):
    found = llmmob_tui.check(path)
    return dict(zip(found["check"], found["count"], strict=True))


def test_remarks_lead_to_their_rows_and_leave_the_status_alone(tmp_path, llmmob):
    lists = ["[1, 2, 3]", "[3, 2, 1]", "", "[1.0, 2, 3]", "[1]", "[1, 2, 3, 4]", "[2, 1, 2]"]
    write_run(tmp_path, [(1, 1, cell, f"row {n}") for n, cell in enumerate(lists)])
    result = llmmob("check", tmp_path, "--format", "json")
    rows = {
        f["check"]: llmmob_tui.load(tmp_path, where=f["filter"])["position"].tolist()
        for f in result.json
    }
    assert rows == {
        "unanswered": [2],
        "repaired": [3],
        "short": [4],
        "overlong": [5],
        "repeats": [6],
    }
    assert result.status == 0


def test_a_row_left_out_is_a_fault(tmp_path, llmmob):
    result = llmmob(
        "check", write(tmp_path / "1.csv", HEADER + "1,1,1,a\n1,,1,b\n"), "--format", "json"
    )
    assert (result.status, result.json[0]["severity"], result.json[0]["line"]) == (1, "fault", 3)


def test_a_hit_column_is_held_to_the_cutoff_that_it_fits(tmp_path):
    rows = [
        (1, [1, 2], True),
        (2, [1, 2], True),
        (2, [3, 2], True),
        (3, [1, 2], False),
        (4, [1, 2], True),
    ]
    write(tmp_path / "1.csv", csv_text(rows, "ground_truth,prediction,hit\n"))
    assert llmmob_tui.load(tmp_path, where="is:hit-disagrees")["truth"].tolist() == ["4"]


def test_a_stretch_written_twice_is_a_fault_and_one_equal_row_a_remark(tmp_path):
    rows = [(1, n, n, f"reason {n}") for n in range(8)]
    assert counts(write_run(tmp_path, rows + rows[2:])) == {"twice": 6}
    assert counts(write_run(tmp_path, rows + rows[2:3])) == {"identical": 1}


def test_a_sample_named_twice_is_a_fault(tmp_path):
    for name, guess in (("m_p_1_7_True", 1), ("m_p_1_7_False", 2), ("m_p_1_8_True", 1)):
        write(tmp_path / f"{name}.json", f'{{"true": 1, "prediction": [{guess}]}}')
    assert counts(tmp_path) == {"left-out": 1}


def commuters(seed, reason):
    """Home and office in turn, with an errand now and then, and a model that follows the habit."""
    rng, rows = random.Random(seed), []
    for user in range(20):
        for n in range(40):
            truth, guess = (n % 2 if rng.random() < p else rng.randrange(6) for p in (0.7, 0.8))
            rows.append((user, truth, guess, reason.format(guess=guess, n=n, day=n // 2 % 5)))
    return rows


@pytest.mark.parametrize(
    "reason", ["A frequent place.", "Usually {guess}.", "{guess} on day {day}."]
)
def test_stock_reasons_are_no_evidence_of_a_replay(tmp_path, reason):
    for seed in range(8):
        assert "twice" not in counts(write_run(tmp_path / str(seed), commuters(seed, reason)))


def test_a_commuters_own_reasons_give_a_short_replay_away(tmp_path):
    rows = commuters(0, "At {guess} after {n} stays.")
    rows[25:33] = rows[2:10]
    rows[4] = rows[27] = (*rows[4][:2], "", "")
    assert counts(write_run(tmp_path, rows))["twice"] == 8


@pytest.mark.parametrize("seed", range(4))
def test_a_replay_of_fifteen_rows_needs_no_reasons(tmp_path, seed):
    rng = random.Random(seed)
    rows = [(n // 150, rng.randrange(12), rng.randrange(12), "") for n in range(600)]
    assert "twice" not in counts(write_run(tmp_path, rows))
    rows[230:245] = rows[150:165]
    assert 15 <= counts(write_run(tmp_path, rows))["twice"] <= 17
