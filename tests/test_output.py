"""Text stays text, and each format keeps its shape."""

import csv
import io
import os
import shutil
import subprocess

import pytest
from rich.cells import cell_len

from tests.support import HEADER, PROJECT, csv_text, write, write_run

HOSTILE = (
    "[/bold] [@click=app.quit]x \x1b[31m\x1b]52;c;eA==\x07 \x9b2J \u202e "
    "<b>&amp;|*_`$ \\input{x} 100% #~^ 北京 😀"
)
ROWS = [(1, 17, [3, 17], 'Often at 3, "home"'), (1, 3, [3, 17], "Habit"), (2, 5, "", "")]
FORMATS = {"table": "txt", "json": "json", "csv": "csv", "markdown": "md", "latex": "tex"}


@pytest.fixture
def hostile(tmp_path):
    rows = [("[b]\x1b[2J", "<i>{x}_", "*y", HOSTILE), ("北京", "=1+1", "[-5, 7]", "@SUM(A1)")]
    return write(tmp_path / "<run>_[red]\x1b[0m" / "[x]\x1b.csv", csv_text(rows)).parent


@pytest.mark.parametrize("command", ["eval", "misses"])
@pytest.mark.parametrize("name", FORMATS)
def test_golden_files(tmp_path, llmmob, monkeypatch, command, name):
    monkeypatch.chdir(write_run(tmp_path / "my_run", ROWS).parent)
    golden = PROJECT / "tests" / "golden" / f"{command}.{FORMATS[name]}"
    printed = llmmob(command, "my_run", "--format", name).out.replace("\r\n", "\n")
    if os.environ.get("UPDATE_GOLDEN"):
        write(golden, printed)
    assert printed == golden.read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["eval", "misses", "users", "places", "check"])
@pytest.mark.parametrize("name", ["table", "markdown", "latex", "json"])
def test_no_control_character_is_printed(hostile, llmmob, command, name):
    write(hostile / "\x1b[2J.csv", "ground_truth,prediction\n,1\n")
    result = llmmob(command, hostile, "--format", name)
    assert result.status == 1
    assert not set(result.out + result.err) & set("\x1b\x07\x9b\u202e")


def test_a_table_shows_markup_as_it_is_and_stays_aligned(hostile, llmmob):
    assert "[/bold] [@click=app.quit]x ␛[31m" in llmmob("misses", hostile).out
    assert len({cell_len(line) for line in llmmob("users", hostile).out.splitlines()[:4]}) == 1


def test_a_narrow_terminal_cuts_no_figure(hostile, llmmob, monkeypatch):
    wide = llmmob("users", hostile).out
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "30")
    narrow = llmmob("users", hostile).out
    assert narrow.count("0.0000") == wide.count("0.0000")
    assert narrow.count("User") > 1


def test_json_keeps_the_text_exactly(hostile, llmmob):
    assert llmmob("misses", hostile, "--format", "json").json[0]["reason"] == HOSTILE


def test_csv_holds_no_formula_but_numbers_stay_numbers(hostile, llmmob):
    rows = list(csv.DictReader(io.StringIO(llmmob("misses", hostile, "--format", "csv").out)))
    assert (rows[1]["truth"], rows[1]["reason"]) == ("'=1+1", "'@SUM(A1)")
    assert "\n-5,0,1," in llmmob("places", hostile, "--format", "csv").out


def test_markdown_and_html_escape_everything(hostile, llmmob):
    assert r"&lt;b&gt;&amp;amp;\|\*\_\`\$" in llmmob("misses", hostile, "--format", "markdown").out
    page = llmmob("report", hostile).out
    assert "&lt;b&gt;&amp;amp;" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<run>", "\x1b"))


def test_latex_escapes_everything(hostile, llmmob):
    latex = llmmob("misses", hostile, "--format", "latex").out
    assert r"\textbackslash{}input\{x\} 100\% \#\textasciitilde{}\textasciicircum{}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(hostile, llmmob, tmp_path):
    every_letter = "".join(map(chr, range(0x20, 0x250)))
    write(hostile / "letters.csv", csv_text([(1, 1, 2, every_letter)]))
    calls = [
        ("misses", hostile),
        ("eval", PROJECT / "sample_results", "--ci"),
        ("compare", hostile, hostile),
    ]
    tables = "\n".join(llmmob(*call, "--format", "latex").out for call in calls)
    document = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n%s\\end{document}"
    write(tmp_path / "paper.tex", document % tables)
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "paper.tex",
    ]
    result = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert result.returncode == 0, result.stdout[-1500:]


@pytest.mark.parametrize("command", ["eval", "misses", "users", "places"])
def test_an_incomplete_score_is_marked_in_every_format(tmp_path, llmmob, command):
    run = write(tmp_path / "01.csv", HEADER + "1,1,2,a\n1,,2,b\n")
    results = {name: llmmob(command, run, "--format", name) for name in FORMATS}
    assert all(
        result.status == 1 and "01.csv:3: no true place" in result.err
        for result in results.values()
    )
    assert all("Incomplete" in results[name].out for name in ("table", "markdown", "latex"))
    assert results["json"].json[0]["complete"] is False
    assert next(csv.DictReader(io.StringIO(results["csv"].out)))["complete"] == "False"
