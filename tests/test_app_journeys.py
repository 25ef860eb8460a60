"""Compare's drill-down, a failed export, and runs that are rewritten under the cursor."""

import csv

import pytest

from tests.driver import running
from tests.support import csv_text, write, write_run


@pytest.fixture
def pair(tmp_path):
    """B fixes both samples of user 1, and breaks one of user 2."""
    truths = [(1, 10), (1, 11), (2, 20), (2, 21), (3, 30)]
    for name, right in (("a", {20, 21}), ("b", {10, 11, 21})):
        rows = [(u, t, [t] if t in right else [99], f"{name} on {t}") for u, t in truths]
        write_run(tmp_path / "results" / name, rows)
    return tmp_path / "results"


async def open_compare(app):
    await app.sees("b 0.600")
    await app.press("j", "m", "j", "5")
    await app.sees("5 paired, 2 fixed and 1 broken")


async def test_a_user_in_compare_opens_their_changes_and_esc_returns(pair):
    async with running(pair) as app:
        await open_compare(app)
        await app.press("v", "G")
        await app.sees("Gains and losses", "3 of 3")
        assert app.cursor_row[0] == "2"
        await app.press("enter")
        await app.sees("user:2", "2 paired, 0 fixed and 1 broken", "a on 20", "b on 20", "1 of 1")
        await app.press("escape")
        await app.sees("5 paired", "Gains and losses", "3 of 3")
        assert app.cursor_row[0] == "2"


async def test_notes_on_pairs_out_of_step_leave_room_for_the_samples(tmp_path):
    for name, order in (("a", 1), ("b", -1)):
        rows = [(1, t, [t, 98] if name == "a" else [99, t], "") for t in range(10, 30)]
        rows += [(2, t, [t, 98], "") for t in [5, 5, 6][::order]]
        write_run(tmp_path / "results" / name, rows)
    async with running(tmp_path / "results", (80, 24)) as app:
        await app.sees("0.130")
        await app.press("j", "m", "j", "5")
        await app.sees("in step", "are scored", "4 14 broken")


async def test_b_groups_compare_and_a_group_opens_its_changes(pair):
    async with running(pair) as app:
        await open_compare(app)
        await app.answer("b", "guess")
        await app.sees("[5 Compare]", "By guess", "99 2 0.5000 0.0000 -0.5000")
        await app.press("enter")
        await app.sees("guess:99", "2 paired, 0 fixed and 1 broken", "b on 20")
        await app.press("escape")
        await app.sees("By guess", "5 paired")
        await app.answer("b", "colour")
        await app.sees("No groups: no field 'colour'")


async def test_a_failed_export_says_why_and_asks_again(pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "taken", "a file, not a folder")
    async with running(pair / "a") as app:
        await app.press("2")
        await app.sees("Truth 10")
        await app.answer("e", "out.xyz")
        await app.sees("Export to out.xyz", "The suffix picks")
        await app.press(*"taken/out.csv", "enter")
        await app.sees("Export to taken/out.csv", "Not a directory")
        await app.press(*"out.csv", "enter")
        await app.sees("Wrote 3 rows")
    with (tmp_path / "out.csv").open() as file:
        assert [row["truth"] for row in csv.DictReader(file)] == ["10", "11", "30"]


def misses(count, hit=None):
    return csv_text([(1, n, [n] if n == hit else [n + 1, n], f"Reason, {n}") for n in range(count)])


@pytest.mark.parametrize("opened", ["", "run/all.csv"])
async def test_a_rewritten_run_stays_open_with_its_cursor(tmp_path, opened):
    path = write(tmp_path / "run" / "all.csv", misses(20))
    async with running(tmp_path / opened) as app:
        await app.sees("Acc@1 0.0000")
        await app.press("2")
        await app.sees("1 of 20")
        await app.press(*"jjjjjjjjjj")
        for rest in ("", misses(5)[:-4]):
            write(path, rest)
            await app.sees("being rewritten", "11 of 20", "Truth 10")
        write(path, misses(25))
        await app.sees("11 of 25", "Truth 10")
        write(path, misses(25, hit=10))
        await app.sees("11 of 24", "Truth 11")
        assert "no longer there" not in app.screen


async def test_a_long_name_in_the_prompt_wraps_under_itself(tmp_path):
    name = "The Museum of Natural History and Science"
    header = "user_id,ground_truth,prediction,history\n"
    write(tmp_path / "all.csv", csv_text([(1, name, ["Zoo"], [name, "Zoo"])], header))
    async with running(tmp_path, (80, 24)) as app:
        await app.press("2")
        await app.sees("Science ← truth")
        lines = [line[45:] for line in app.screen.splitlines()]
        row = next(n for n, line in enumerate(lines) if "Science ← truth" in line)
        first, second = (len(line) - len(line.lstrip()) for line in lines[row - 1 : row + 1])
        assert first == second > 1
