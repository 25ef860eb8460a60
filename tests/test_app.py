import csv
import shutil
import threading

import pytest
from textual import events

from llmmob_tui.reading import loader
from tests.driver import running
from tests.support import HEADER, RUNS, SHARED, csv_text, open_run, write, write_run
from tests.test_output import HOSTILE

ROWS = [
    (1, 17, [17, 3], "A hit at home"),
    (1, 3, [17, 3], "Second best at night"),
    (1, 9, [17, 3, *range(21, 29)], "Never listed"),
    (2, 5, [1, 2, 3, 4, 6, 5], "Sixth at night"),
]


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "results" / "small", ROWS)


@pytest.fixture
def two_runs(run):
    write_run(
        run.parent / "tuned",
        [(user, truth, [3, 17], f"Tuned on {truth}") for user, truth, *_ in ROWS],
    )
    return run.parent


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_from_a_run_to_one_users_reason(run, size):
    async with running(run, size) as app:
        await app.sees("Acc@1 0.2500", "4 samples, 2 users, 0 unanswered", "No dataset")
        await app.press("3")
        await app.sees("Mean over users: Acc@1 0.1667", "Mean over samples: Acc@1 0.2500")
        await app.press("j", "enter")
        await app.sees("user:2", "Truth 5, rank 6 · 02.csv:2", "1 2 3 4 6 [5]", "1 of 1")
        await app.press("escape")
        await app.sees("2 of 2")
        assert app.cursor_row[0] == "2"


async def test_the_tree_shows_scores_and_moving_shows_the_run(two_runs):
    async with running(two_runs) as app:
        await app.sees("small 0.250 4", "tuned 0.250 4", "Leaderboard", "No intervals")
        await app.press("j")
        await app.sees("Acc@5 0.5000", "Acc@10 0.7500")
        await app.press("j", "2")
        await app.sees("Tuned on 17")


async def test_no_run_shows_under_anothers_name(two_runs, monkeypatch):
    release, load = threading.Event(), loader.Loader.load

    def slow_load(self, listing, *rest):
        if listing.path.endswith("tuned"):
            release.wait(30)
        return load(self, listing, *rest)

    monkeypatch.setattr(loader.Loader, "load", slow_load)
    async with running(two_runs) as app:
        await app.sees("small")
        await app.press("j", "2")
        await app.sees("Second best")
        await app.press("t", "j")
        await app.sees("Reading…")
        assert "Second best" not in app.screen
        await app.press("k")
        await app.sees("Second best")
        release.set()
        await app.sees("tuned 0.250")
        assert "Tuned on" not in app.screen


async def test_wrong_at_cycles(run):
    async with running(run) as app:
        await app.press("2")
        for label, count in (
            ("Wrong at 1", 3),
            ("Wrong at 5", 2),
            ("Wrong at 10", 1),
            ("All samples", 4),
        ):
            await app.sees(label, f"of {count} ")
            await app.press("w")


async def test_a_filter_completes_explains_and_scores_its_slice(run):
    async with running(run) as app:
        await app.sees("Acc@1")
        await app.press("2", "slash", *"ra", "tab", "x")
        await app.sees("^^^^^^ 'x' is not a number")
        await app.press("backspace", *"<7 night", "enter")
        await app.sees("rank:<7 night 2 of 4 samples Acc@1 0.0000 Acc@5 0.5000", "1 of 2")
        await app.press("escape")
        await app.sees("1 of 3")


async def test_keys_in_one_burst_during_start_up(run):
    async with running(run) as app:
        for character in "2/quq":
            app.app.post_message(events.Key({"/": "slash"}.get(character, character), character))
        app.app.post_message(events.Key("enter", None))
        await app.sees("[2 Misses]", "/ quq 0 of 4 samples", "No sample matches")


async def test_sorting(run):
    async with running(run) as app:
        await app.press("2")
        await app.sees("Second best")
        await app.press(*"ssss")
        await app.sees("Rank↑")
        await app.press("S")
        await app.sees("Rank↓", "Truth 9, not-listed")


async def test_sorting_tells_two_columns_of_one_label_apart(tmp_path):
    rows = [(1, 1, [1], size) for size in ("few", "many", "many")]
    write(tmp_path / "all.csv", csv_text(rows, "user_id,ground_truth,prediction,samples\n"))
    async with running(tmp_path) as app:
        await app.sees("Acc@1 1.0000")
        await app.answer("b", "samples")
        await app.sees("Samples Samples Acc@1")
        for header in ("Samples↑ Samples Acc@1", "Samples Samples↓ Acc@1", "Samples Acc@1↓"):
            await app.press("s")
            await app.sees(header)


async def test_places_and_confusions_open_their_samples(run):
    async with running(run) as app:
        await app.press("4")
        await app.sees("17 1 3 0.3333 1.0000 0.5000")
        await app.press("tab", "enter")
        await app.sees("truth:3 guess:17", "Second best at night")


async def test_the_prompt_and_the_claims_stand_beside_the_reason():
    async with running(RUNS / "top10", (150, 44)) as app:
        await app.sees("same-time†", "0.7520", "Ceiling 0.9", "Target's weekday")
        # Findings and checks arrive later, and stand between the cursor and the chart.
        await app.settles()
        await app.press("G")
        while app.cursor_row[0] != "ranked-lower":
            await app.press("k")
        await app.press("enter")
        await app.sees("kind:ranked-lower", "Target Sunday 10:35", "Context, last 5", "← truth, #6")
        await app.answer("slash", "claim:recent")
        await app.sees("called recent, but not in the context")


async def test_a_files_own_prompt_and_columns_are_shown(tmp_path):
    write(
        tmp_path / "m_1_7.json",
        '{"true": 1, "prediction": [], "input": "Where next?", "output": "Dunno", "t": 3}',
    )
    async with running(tmp_path, (80, 24)) as app:
        await app.press("2")
        await app.sees("Prompt Where next?", "Raw reply Dunno", "t 3", "no-answer")


async def test_a_row_left_out_leads_to_its_line(tmp_path):
    write(tmp_path / "01.csv", HEADER + "1,1,1,a\n1,,1,the lost row\n")
    async with running(tmp_path) as app:
        await app.sees("incomplete", "fault 01.csv:3 no true place")
        await app.press("l", "enter")
        await app.sees("▸ 3 1,,1,the lost row")


async def test_a_review_from_tag_to_export(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running(run) as app:
        await app.press("2")
        await app.sees("Truth 3")
        await app.answer("a", "time")
        await app.answer("n", "Quite odd")
        await app.sees("Review #time Quite odd")
        await app.press("u", "a", "enter", "g", "u")
        await app.sees("3 of 3")
        await app.press("1")
        await app.sees("time 2")
        await app.press("2")
        await app.answer("slash", "tag:time")
        await app.sees("2 of 4 samples", "of 2 ")
        write(tmp_path / "out.csv", "precious")
        await app.answer("e", "out.csv")
        await app.sees("Overwrite?")
        assert (tmp_path / "out.csv").read_text() == "precious"
        await app.press("y", "enter")
        await app.sees("Wrote 2 rows")
    with (tmp_path / "out.csv").open() as file:
        assert [(row["truth"], row["note"]) for row in csv.DictReader(file)] == [
            ("3", "Quite odd"),
            ("9", ""),
        ]
    assert len(open_run(run).review.marks) == 2


async def test_compare_shows_both_answers(two_runs):
    async with running(two_runs) as app:
        await app.sees("tuned")
        await app.press("j", "5")
        await app.sees("Press B", "press m")
        await app.press("m", "t", "j", "enter")
        await app.sees(
            "no clear difference", "4 paired, 1 fixed and 1 broken", "A hit at home", "Tuned on 17"
        )
        await app.answer("slash", "change:fixed")
        await app.sees("Second best at night", "Tuned on 3", "1 paired")
        await app.press("escape", "v")
        await app.sees("Gains and losses", "1 3 1 1 +0")


async def test_the_leaderboard_opens_a_run(two_runs):
    async with running(two_runs, (80, 24)) as app:
        await app.sees("Samples")
        await app.press("enter", "j", "enter")
        await app.sees("[1 Overview]", "Acc@2 0.5000")


async def test_a_label_at_the_edge_of_the_screen_stays_whole(two_runs):
    async with running(two_runs, (80, 24)) as app:
        await app.sees("Samples")
        await app.press("enter")
        await app.sees("MRR@10")
        for width in range(79, 60, -1):
            await app.pilot.resize_terminal(width, 24)
            await app.pilot.pause()
            header = app.app.focused.text.splitlines()[0]
            assert header.endswith(("MRR@10", "›"))


async def test_the_leaderboard_keeps_a_run_that_is_being_rewritten(two_runs):
    async with running(two_runs, (140, 40)) as app:
        await app.sees("Leaderboard", "tuned 0.2500")
        text = (file := two_runs / "tuned" / "01.csv").read_text()
        write(file, text[: text.index("Tuned on 3") + 3].replace("Tun", '"Tun'))
        write_run(two_runs / "third", ROWS)
        await app.sees("tuned, which is being rewritten", "tuned 0.2500")
        write(file, text + "1,3,3,One more\n")
        await app.sees("tuned 0.4000", "third (unfinished) 0.2500")


async def test_a_growing_run_keeps_cursor_filter_and_sort(samples):
    run = samples / "results" / "synthetic" / "top1"
    shutil.move(run / "01.csv", samples)
    async with running(run.parent) as app:
        await app.sees("top1 ")
        await app.press("j", "2")
        await app.sees("of 488 samples")
        await app.answer("slash", "user:1,2")
        await app.sees("user:1,2 18 of")
        await app.press("s")
        await app.sees("User↑")
        await app.press("j", "j")
        before = app.cursor_row[:3]
        shutil.move(samples / "01.csv", run)
        write_run(run.parent / "new_run", ROWS)
        await app.sees(
            "top1 0.574 488", "new_run 0.250", "being written", "of 488 samples Acc@1", "User↑"
        )
        await app.sees("15 of 20")
        assert app.cursor_row[:3] == before


async def test_text_stays_text(tmp_path):
    write(tmp_path / "[bold]\x1b[2J" / "[x].csv", csv_text([("[/a]", "[/b]x", "\x1b[1m", HOSTILE)]))
    async with running(tmp_path) as app:
        await app.sees("[bold]␛[2J 0.000")
        for keys in ("j", "m", "3", "4", "5", "2"):
            await app.press(keys)
            assert "\x1b" not in app.screen
        await app.sees("[/bold] [@click=app.quit]x ␛[31m")
        await app.press("y")
        assert "␛[31m" in app.app.clipboard


async def test_a_long_reason_scrolls_and_survives_resizing(tmp_path):
    write_run(tmp_path, [(1, 1, 2, "word " * 20_000 + "THE END")])
    async with running(tmp_path, (80, 24)) as app:
        await app.press("2")
        await app.sees("Truth 1")
        for size in ((20, 6), (200, 60), (80, 24)):
            await app.pilot.resize_terminal(*size)
        await app.press("enter", "G")
        await app.sees("THE END")


async def test_an_empty_folder_says_what_is_looked_for(tmp_path):
    async with running(tmp_path, (80, 24)) as app:
        await app.sees("No runs under", "ground_truth")
        await app.press(*"12345meyrt", "enter", "escape", "q")
    assert app.app.return_code == 0


async def test_help_palette_and_theme(run):
    async with running(run, (100, 200)) as app:
        await app.sees("Acc@1")
        await app.press("question_mark")
        await app.sees("Review misses", "tag the sample", "kind:")
        await app.press("escape", "ctrl+p", *"Users tab")
        await app.sees("Key: 3")
        await app.press("enter")
        await app.sees("Mean over users")
        app.app.theme = "textual-light"
        await app.pilot.pause()
    async with running(run) as app:
        assert app.app.theme == "textual-light"


async def test_the_app_shows_the_published_figures(expected):
    name = "llm-mob/results/geolife/top10_wot"
    async with running(SHARED / name) as app:
        metrics = expected["runs"][name]["metrics"]
        await app.sees(
            *(
                f"{metric.upper().replace('ACC', 'Acc')} {value:.4f}"
                for metric, value in metrics.items()
            )
        )
        await app.sees("Ceiling 0.8844")


def burst(app, *keys):
    for key in keys:
        app.app.post_message(
            events.Key(key, {"slash": "/"}.get(key, key if len(key) == 1 else None))
        )


async def test_a_tag_typed_ahead_goes_to_the_filtered_sample(run):
    async with running(run) as app:
        await app.press("2")
        await app.sees("Truth 3")
        burst(app, "slash", *"Sixth", "enter", "a", *"quick", "enter")
        await app.sees("Review #quick")
    assert list(open_run(run).review.marks) == [3]


async def test_an_open_prompt_keeps_the_focus(run):
    async with running(run) as app:
        await app.press("2")
        await app.sees("Truth 3")
        await app.press("n")
        await app.pilot.click(offset=(20, 4))
        await app.press(*"quite", "enter")
        await app.until(lambda: open_run(run).review.marks)
    assert open_run(run).review.marks[1].note == "quite"


async def test_a_refused_filter_leaves_no_rows_to_export(run):
    async with running(run) as app:
        await app.press("2")
        await app.sees("Second best")
        await app.answer("slash", "rank:x")
        await app.sees("The filter does not fit")
        assert "Second best" not in app.screen
        await app.press("escape")
        await app.sees("Second best")


async def test_esc_returns_to_the_chart_row(run):
    async with running(run) as app:
        await app.sees("remark", "No intervals")
        await app.settles()
        await app.press("l", "l", "j", "enter")
        await app.sees("kind:ranked-lower 2 of 4", "Second best")
        await app.press("escape")
        await app.sees("▸ ranked-lower")


async def test_the_palette_survives_paging_and_the_help(run):
    async with running(run) as app:
        await app.sees("Acc@1")
        await app.press("question_mark", "ctrl+p", *"zzz", "pagedown", "escape", "escape")
        await app.sees("Acc@1")


async def test_the_footer_offers_only_keys_that_work(two_runs):
    async with running(two_runs) as app:
        await app.sees("tuned")
        await app.press("j", "m", "j", "5")
        await app.sees("4 paired", "a tag")
        await app.press("n")
        await app.sees("Note on user", "esc cancel")
        assert "complete" not in app.screen
        await app.press("tab", *"quite", "enter")
        await app.sees("Review quite")
        await app.press("v")
        await app.sees("Gains and losses")
        await app.until(lambda: "a tag" not in app.screen)
        await app.press("1", "g")
        await app.sees("Acc@1")
        await app.until(lambda: "⏎ open" not in app.screen)
        await app.press("G")
        await app.sees("⏎ open")


async def test_b_groups_by_any_field_and_a_group_opens_its_samples(run):
    async with running(run, (80, 24)) as app:
        await app.sees("Acc@1")
        await app.press("b", *"ki", "tab", *",guess", "enter")
        await app.sees("[3 Groups]", "hit 17 1 1.0000", "ranked-lower 1 1 0.0000")
        await app.press("j", "enter")
        await app.sees("kind:ranked-lower guess:17", "Second best")
        await app.press("escape")
        await app.answer("b", "colour")
        await app.sees("no field 'colour'")
        await app.answer("b", "user")
        await app.sees("[3 Users]", "Mean over users")
