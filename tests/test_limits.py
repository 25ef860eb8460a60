"""Input past a limit is refused, in a process whose memory and processor time are capped."""

import csv
import gzip
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import COMMAND, HEADER, csv_text, open_run, reasons, write

MIB = 1 << 20
GOOD = HEADER + "1,1,1,fine\n"
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from llmmob_tui.cli.main import run
run()
"""


def repeated_value(path):
    reason = pa.DictionaryArray.from_arrays([0] * 5000, ["x" * MIB])
    table = pa.table({"truth": [1] * 5000, "prediction": reason})
    pq.write_table(table, path, store_schema=False)


TOO_MUCH = {
    "cell.csv": lambda path: write(path, f"{GOOD}1,1,1,{'x' * 17 * MIB}\n"),
    "row.csv": lambda path: write(path, GOOD + "x" * 90 * MIB),
    "list.csv": lambda path: write(path, f'{GOOD}1,1,"[{"1," * 2_000_000}1]",\n'),
    "nesting.csv": lambda path: write(path, f"{GOOD}1,1,{'[' * 100_000}{']' * 100_000},\n"),
    "nesting.json": lambda path: write(path, '{"true": 1, "prediction": ' + "[" * 100_000),
    "nesting.jsonl": lambda path: write(path, '{"true": 1, "prediction": ' + "[" * 100_000 + "\n"),
    "zeros.csv.gz": lambda path: write(
        path, gzip.compress(GOOD.encode()) + gzip.compress(bytes(16 * MIB)) * 300
    ),
    "rows.csv.gz": lambda path: write(
        path,
        gzip.compress(GOOD.encode()) + gzip.compress(b"1,1,1,%b\n" % (b"x" * 90) * 100_000) * 300,
    ),
    "repeated.parquet": repeated_value,
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", TOO_MUCH)
def test_refusal(tmp_path, name):
    TOO_MUCH[name](tmp_path / name)
    command = [sys.executable, "-c", CAPPED, "eval", tmp_path / name]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    (tmp_path / name).unlink()
    assert result.returncode in (1, 2)
    assert "limit of" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_long_list_widens_no_other_row(tmp_path):
    rows = [(1, 1, [1, 2], "")] * 1000 + [(1, 9999, list(range(10_000)), "x" * 200_000)]
    run = open_run(write(tmp_path / "01.csv", csv_text(rows))).run
    assert (run.rank[-1], len(reasons(run)[-1])) == (10_000, 200_000)
    assert len(run.details.lists.items) == 12_000


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_a_thousand_quoted_columns_fit_in_three_gigabytes_of_address_space(tmp_path):
    names = "".join(f",c{number}" for number in range(990))
    rows = [(1, row, [0], "x" * 2000, *["a"] * 990) for row in range(1500)]
    text = csv_text(rows, HEADER.rstrip() + names + "\n", quoting=csv.QUOTE_ALL)
    call = [*COMMAND, "misses", write(tmp_path / "a.csv", text), "--limit", "1"]
    done = subprocess.run(["sh", "-c", 'ulimit -v 3000000 && exec "$@"', "sh", *call], check=False)
    assert done.returncode == 0
