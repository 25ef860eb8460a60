import pytest

import llmmob_tui
from llmmob_tui.settings.project_file import with_entries
from tests.support import RUNS, csv_text, let_clock_tick, write

ROWS = csv_text([(1, 2, 2, 3), (1, 3, 2, 3), (1, 2, 2, 2)], "user,gold,first,second\n")


@pytest.fixture
def run(tmp_path):
    write(tmp_path / "llmmob.toml", '[columns]\ntruth = "gold"\nprediction = "first"\n')
    return write(tmp_path / "deep" / "run" / "all.csv", ROWS).parent


def first_guesses(path, **settings):
    return [places[0] for places in llmmob_tui.load(path, **settings)["prediction"]]


def test_the_nearest_file_applies_and_options_override_it(run):
    assert first_guesses(run) == ["2", "2", "2"]
    assert first_guesses(run, columns={"prediction": "second"}) == ["3", "3", "2"]
    write(run / "llmmob.toml", 'columns = {truth = "gold", prediction = "second"}')
    assert first_guesses(run) == ["3", "3", "2"]


def test_the_cache_notices_a_change(run, tmp_path, llmmob):
    let_clock_tick()
    assert llmmob("eval", run, "--format", "json").json[0]["metrics"]["acc@1"] == 2 / 3
    write(tmp_path / "llmmob.toml", '[columns]\ntruth = "second"\nprediction = "first"\n')
    assert llmmob("eval", run, "--format", "json").json[0]["metrics"]["acc@1"] == 1 / 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "history = 30\n\ncontxt = 5\n",
            "llmmob.toml:3: contxt: no such key; did you mean context?",
        ),
        ("# ours\n[colums]\ntruth = 'a'\n", "llmmob.toml:2: colums: no such key"),
        ("[columns]\ntruth = 'a'\n# usr = 1\nusr = 'b'", "toml:4: columns: cannot map a column"),
        ("columns.truth = 'a'\n\ncolumns.usr = 'b'", "toml:3: columns: cannot map a column"),
        ("k = 1\ncolumns = {truth = 'a', usr = 'b'}", "toml:2: columns: cannot map a column"),
        ("k = 1\n[columns]\ntruth = 'a'\nk = [3]", "toml:4: columns: k is a setting; move it"),
        ("[aliases]\na = 'b'\nignore = ['c']", "toml:3: aliases: ignore is a setting; move it"),
        ("[codebook]\nok = 'a'\n'two words' = 'b'", "toml:3: codebook: 'two words' is no tag"),
        ("history = 'many'", "llmmob.toml:1: history: 'many' is not a whole number"),
        ("encoding = 'klingon'", "is no encoding"),
        ("history = ", "is not valid TOML"),
        ("data = 'deep'", "deep: is not a dataset"),
    ],
)
def test_a_mistake_is_named_with_its_line(run, tmp_path, llmmob, text, cause):
    write(tmp_path / "llmmob.toml", text)
    result = llmmob("eval", run)
    assert (result.status, result.out, cause in result.err) == (2, "", True)


def test_data_that_is_no_dataset_is_an_error(llmmob):
    result = llmmob("eval", RUNS / "top1", "--data", RUNS)
    assert (result.status, "is not a dataset" in result.err) == (2, True)


def test_an_entry_is_added_and_the_rest_stays(tmp_path):
    before = "# Ours\nhistory  =  30 # as in the paper\n\n[aliases]\na = 'b'\n"
    path = write(tmp_path / "llmmob.toml", before)
    assert with_entries(path, "aliases", {"St. Zeno": "Zeno"}) == before + '"St. Zeno" = "Zeno"\n'


def test_the_project_file_holds_inside_a_linked_run(tmp_path, llmmob, monkeypatch):
    write(tmp_path / "scratch" / "job7" / "01.csv", "ground_truth,prediction\n1,1\n")
    write(tmp_path / "scratch" / "job7" / "debug.csv", "ground_truth,prediction\n2,3\n")
    write(tmp_path / "project" / "llmmob.toml", 'ignore = ["gpt/debug.csv"]')
    (run := tmp_path / "project" / "gpt").symlink_to(tmp_path / "scratch" / "job7")
    monkeypatch.chdir(run)
    monkeypatch.setenv("PWD", str(run))
    (found,) = llmmob("eval", ".", "--format", "json").json
    assert (found["run"], found["samples"]) == ("gpt", 1)
    assert llmmob("eval", "../job7", "--format", "json").json[0]["samples"] == 2
