import pytest

import llmmob_tui
from llmmob_tui.analysis.place_names import name_of
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.live import LiveRun
from llmmob_tui.workspace.survey import Survey
from tests.driver import running
from tests.support import answers, csv_text, let_clock_tick, open_run, write

ROWS = [
    (1, "Duomo", ["Duomo di Verona", "Arena"], "near"),
    (1, "Arena", ["Duomo di Verona", "Duomo", "Arena di Verona"], "famous"),
    (2, "Duomo", ["Ponte Pietra", "duomo di verona"], "river"),
    (2, "San Zeno", ["San Zeno", "Il Santo"], "saint"),
]
ALIASES = '[aliases]\n"Duomo di Verona" = "Duomo"\n'


@pytest.fixture
def run(tmp_path):
    return write(tmp_path / "project" / "model" / "answers.csv", csv_text(ROWS)).parent


@pytest.fixture
def project(run):
    return run.parent / "llmmob.toml"


def test_an_alias_changes_ranks_and_every_list_keeps_its_slots(run, project):
    assert open_run(run).run.rank.tolist() == [0, 0, 0, 1]
    write(project, ALIASES + '"Arena di Verona" = "arena"\n')
    mapped = open_run(run).run
    assert mapped.rank.tolist() == [1, 3, 2, 1]
    assert answers(mapped)[1] == ("1", "Arena", ["Duomo", "Duomo", "Arena"])
    assert mapped.as_written.rank.tolist() == [0, 0, 0, 1]


def test_aliases_follow_chains_and_map_truths_too(run, project):
    write(project, ALIASES + '"Duomo" = "Cathedral"\n"Arena" = "ARENA"\n')
    assert answers(open_run(run).run)[0] == ("1", "Cathedral", ["Cathedral", "Arena"])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('a = "b"\nb = "A"', "leads back to itself"),
        ('a = "b"\nA = "c"', "stands for both 'b' and 'c'"),
        ('a = ""', "needs a place on each side"),
    ],
)
def test_senseless_aliases_are_refused(run, project, lines, cause):
    write(project, f"[aliases]\n{lines}\n")
    with pytest.raises(LlmmobError, match=f"llmmob.toml: aliases: .*{cause}"):
        open_run(run)


def test_cached_scores_follow_the_aliases_and_still_say_so(llmmob, run, project):
    def scored():
        (row,) = llmmob("eval", run, "--format", "json").json
        return row["metrics"]["acc@5"], row.get("aliases", False)

    let_clock_tick()
    assert scored() == (0.25, False)
    write(project, ALIASES)
    assert scored() == scored() == (0.75, True)
    write(project, '[aliases]\n"Never guessed" = "Duomo"\n')
    assert scored() == (0.25, False)


@pytest.mark.parametrize("format_name", ["table", "json", "csv", "markdown", "latex"])
@pytest.mark.parametrize(
    "command", ["eval", "eval --by truth", "eval --where user:1", "users", "places", "misses"]
)
def test_every_output_says_when_aliases_were_used(llmmob, run, project, command, format_name):
    def output():
        printed = llmmob(*command.split(), run, "--format", format_name).out
        return printed.replace(str(run.parents[1]), "").lower()

    assert "aliases" not in output()
    write(project, ALIASES)
    assert "aliases" in output()


def test_dataframes_say_when_aliases_were_used(run, project):
    write(project, ALIASES)
    for function in (llmmob_tui.evaluate, llmmob_tui.places, llmmob_tui.load, llmmob_tui.misses):
        assert function(run)["aliases"].all()


def test_unknown_guesses_come_most_frequent_first_with_their_suggestions(llmmob, run, project):
    def listed():
        rows = llmmob("places", run, "--unknown", "--format", "json").json
        return [(row["guess"], row["samples"], row["first"], row["suggestion"]) for row in rows]

    rest = [("Ponte Pietra", 1, 1, None), ("Arena di Verona", 1, 0, "Arena")]
    rest.append(("Il Santo", 1, 0, None))
    assert listed() == [("Duomo di Verona", 3, 2, "Duomo"), *rest]
    assert "3 first guesses are no place of the test set" in llmmob("places", run).out
    assert not project.exists()
    assert llmmob_tui.places(run, show="unknown")["suggestion"][0] == "Duomo"
    write(project, ALIASES)
    assert listed() == rest


def test_a_filter_does_not_make_a_true_place_unknown(run):
    found = llmmob_tui.places(run, where="famous", show="unknown")
    assert set(found["guess"]) == {"Duomo di Verona", "Arena di Verona"}


def test_the_places_file_names_places_and_vouches_for_others(run, tmp_path):
    places = "id,name\nDuomo,\nArena,\nSan Zeno,Il Santo\nArena di Verona,A hotel\n"
    found = llmmob_tui.places(run, show="unknown", places=write(tmp_path / "p.csv", places))
    suggested = found.dropna(subset="suggestion").set_index("guess")["suggestion"]
    assert suggested.to_dict() == {"Duomo di Verona": "Duomo", "Il Santo": "San Zeno"}


async def unknown_guesses(app):
    await app.sees("Acc@1")
    await app.press("4")
    await app.sees("Unknown guesses")
    await app.press("tab")
    await app.sees("a accept")


async def test_one_key_accepts_a_suggestion_after_asking_once_and_u_takes_it_back(run, project):
    async with running(run.parent, (80, 24)) as app:
        await app.sees("model")
        await app.press("enter")
        await unknown_guesses(app)
        await app.answer("a", "n")
        await app.sees("Nothing was written")
        assert not project.exists()
        await app.answer("a", "y")
        await app.sees("Acc@1 0.5000", "with aliases")
        assert project.read_text() == ALIASES
        await app.press("down", "a")
        await app.until(lambda: "Arena di Verona" in project.read_text())
        await app.press("u", "u")
        await app.sees("Acc@1 0.2500")
        assert not project.exists()


async def test_another_place_can_be_chosen_and_the_rest_of_the_file_stays(run, project):
    before = "# My settings\nk = [1, 2]  # two will do\n"
    write(project, before)
    async with running(run, (80, 24)) as app:
        await unknown_guesses(app)
        await app.press("end")
        await app.until(lambda: "a accept" not in app.screen)
        await app.answer("A", "Vesuvius")
        await app.sees("No true place is called that")
        await app.press("escape")
        await app.answer("A", "zeno")
        await app.sees("with aliases")
    assert project.read_text() == before + '\n[aliases]\n"Il Santo" = "San Zeno"\n'


async def test_each_table_has_its_own_position_on_its_own_rule(run):
    async with running(run, (80, 24)) as app:
        await unknown_guesses(app)
        await app.press("down")
        await app.sees("2 of 4")
        rules = [line.split() for line in app.screen.splitlines() if line.startswith("─ ")]
        assert [(words[1], " ".join(words[-3:])) for words in rules] == [
            ("Places", "1 of 5"),
            ("Unknown", "2 of 4"),
            ("Confusions", "1 of 3"),
        ]


def test_a_followed_run_notices_aliases_and_places_and_survives_a_broken_project_file(run, project):
    let_clock_tick()
    workspace = Workspace(run)
    live = LiveRun(workspace, workspace.find_one(run))
    assert live.poll().run.rank.tolist() == [0, 0, 0, 1]
    places = write(project.with_name("p.csv"), "id,name\nDuomo,Cathedral\nArena,\nSan Zeno,\n")
    write(project, stated := f'places = "p.csv"\n{ALIASES}')
    assert live.poll().run.rank.tolist() == [1, 0, 2, 1]
    assert live.poll() is None
    write(places, places.read_text().replace("Cathedral", "Dom"))
    assert name_of(live.poll(), "Duomo") == "Dom"
    write(project, "[aliases")
    with pytest.raises(LlmmobError, match="not valid TOML"):
        live.poll()
    write(project, stated)
    assert live.poll().run.rank.tolist() == [1, 0, 2, 1]


def test_the_other_runs_in_the_tree_are_scored_again(run, project):
    workspace = Workspace(run.parent)
    survey, sources = Survey(workspace, run.parent), [workspace.find_one(run)]
    assert [len(list(survey.score(sources))) for _ in range(2)] == [1, 0]
    write(project, ALIASES)
    (scored,) = survey.score(sources)
    assert (scored.changed, scored.result.tally.score(ACC_1)) == (True, 0.5)


async def test_a_project_file_from_windows_stays_one_and_a_long_message_is_whole(tmp_path):
    guess, place = "Torre dei Lamberti", "Torre Lamberti"
    run = write(tmp_path / "run.csv", csv_text([(1, place, [guess, place], "near")]))
    project = write(tmp_path / "llmmob.toml", before := b"\xef\xbb\xbfk = [1]\r\n")
    async with running(run, (80, 24)) as app:
        await unknown_guesses(app)
        await app.press("a")
        await app.sees("with aliases", "now counts as", "Lamberti'.")
        added = f'\r\n[aliases]\r\n"{guess}" = "{place}"\r\n'
        assert project.read_bytes() == before + added.encode()
        await app.press("u")
        await app.until(lambda: project.read_bytes() == before)


@pytest.mark.parametrize(("spelling", "is_used"), [("Il Duomo", True), ("Nowhere", False)])
def test_an_alias_of_earlier_stays_alone_is_noted(llmmob, run, project, spelling, is_used):
    rows = [(1, "Duomo", ["Arena"], ["Arena", "Il Duomo", "Il Duomo"])]
    write(run / "answers.csv", csv_text(rows, "user_id,truth,prediction,history\n"))
    write(project, f'[aliases]\n"{spelling}" = "Duomo"')
    found = llmmob("baselines", run, "--format", "json").json
    assert any(row["metrics"]["acc@1"] == 1 for row in found) == is_used
    assert {row.get("aliases", False) for row in found} == {is_used}
