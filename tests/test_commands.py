import shlex
import subprocess
import sys

import pytest

import llmmob_tui
from llmmob_tui.cli import arguments
from llmmob_tui.cli.commands import COMMANDS
from tests.support import COMMAND, RUNS, SAMPLES, let_clock_tick, write_run


def test_without_a_terminal_the_scores_are_printed(llmmob):
    assert llmmob(SAMPLES).out == llmmob("eval", SAMPLES).out != ""


def test_a_top_1_run_shows_people_only_what_it_reaches(llmmob):
    assert llmmob("eval", RUNS / "top1").out.split()[:5] == [
        "Run",
        "Samples",
        "Acc@1",
        "F1",
        "Users",
    ]


def test_cutoffs(llmmob):
    (row,) = llmmob("eval", RUNS / "top10", "--k", "3,1", "--format", "json").json
    assert list(row["metrics"]) == ["acc@1", "acc@3", "f1", "ndcg@3", "mrr@3"]


def test_misses_are_wrong_at_rank_1_unless_told_otherwise(llmmob):
    def ranks(*options):
        return {
            row["rank"]
            for row in llmmob("misses", RUNS / "top10", "--format", "json", *options).json
        }

    assert ranks() == {None, *range(2, 10)}
    assert ranks("--wrong-at", "5") == ranks("--where", "-rank:1..5") == {None, *range(6, 10)}
    assert ranks("--where", "user:nobody") == set()


def test_the_worst_users_are_not_just_the_smallest(tmp_path, llmmob):
    rows = [(1, 1, 2, "")] * 2 + [(2, 1, 2, "")] * 45 + [(2, 1, 1, "")] * 5
    worst = llmmob(
        "users", write_run(tmp_path, rows), "--worst", "--limit", "1", "--format", "json"
    ).json
    assert [(row["user"], row["metrics"]["acc@1"]) for row in worst] == [("2", 0.1)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["eval", "/no/such/path"], "no such file or folder"),
        (["/no/such/path"], "no such file or folder"),
        (["evl", "."], "did you mean eval?"),
        (["eval", RUNS, "--k", "0"], "cut-offs"),
        (["eval", RUNS, "--k", "x"], "not a whole number"),
        (["eval", RUNS, "--format", "xml"], "invalid choice"),
        (["eval", RUNS, "--columns", "colour=x"], "cannot map"),
        (["eval", RUNS, "--by", "colour"], "no field 'colour'"),
        (["eval", SAMPLES / "data" / "synthetic"], "is a dataset"),
        (["misses", RUNS], "holds 3 runs"),
        (["misses", RUNS / "top1", "--where", "rank:x"], "not a number"),
        (["baselines", RUNS], "holds 3 runs"),
        (["notes", "import"], "name the file"),
    ],
)
def test_a_wrong_call_gets_one_line(llmmob, words, cause):
    result = llmmob(*words)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help_are_valid_calls(llmmob, command):
    examples = llmmob(command, "--help").out.split("examples:\n")[1].split("\n\n")[0].splitlines()
    assert {
        arguments.parse(shlex.split(line.split(" > ")[0])[1:]).command for line in examples
    } == {command}


def test_version(llmmob):
    assert llmmob("--version").out == f"llmmob {llmmob_tui.__version__}\n"


def test_a_closed_pipe_is_no_error():
    command = [*COMMAND, "misses", RUNS / "top10", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def imported_by(code):
    heavy = {
        "numpy",
        "pyarrow",
        "pyarrow.compute",
        "pandas",
        "sklearn",
        "scipy",
        "textual",
        "charset_normalizer",
    }
    script = f"import sys\n{code}\nprint(*sorted({heavy} & set(sys.modules)), file=sys.stderr)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stderr.split()


def test_start_up_imports_only_what_it_needs():
    let_clock_tick()
    evaluate = f"from llmmob_tui.cli.main import main; main(['eval', {str(RUNS)!r}])"
    assert imported_by(evaluate) == ["numpy", "pyarrow"]
    assert imported_by(evaluate) == []
    assert imported_by(evaluate.replace("'eval'", "'check'")) == ["numpy", "pyarrow"]
    assert imported_by("import llmmob_tui.tui.app") == ["textual"]


def test_a_table_cuts_a_huge_reason_and_says_so(tmp_path, llmmob):
    run = write_run(tmp_path, [(1, 1, 2, "word " * 1000)])
    assert "(1,000 more characters" in " ".join(llmmob("misses", run).out.split())
    assert len(llmmob("misses", run, "--format", "json").json[0]["reason"]) == 5000


def test_a_closed_standard_output_gets_one_line():
    done = subprocess.run(
        f"{shlex.join([*COMMAND, 'eval', str(RUNS)])} >&-", shell=True, capture_output=True
    )
    assert (done.returncode, done.stderr) == (2, b"llmmob: standard output is closed\n")
