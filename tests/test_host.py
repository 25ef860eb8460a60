"""The API runs inside other people's processes."""

import subprocess
import sys

from tests.support import csv_text, write

SCRIPT = """
import csv, gc, os, sys
import pandas, pyarrow

def state():
    pool = pyarrow.default_memory_pool().backend_name
    return csv.field_size_limit(), gc.get_threshold(), sys.getswitchinterval(), pool, {**os.environ}

before = state()
import llmmob_tui
assert len(llmmob_tui.load(sys.argv[1])) == 1
assert state() == before
"""


def test_the_api_changes_no_setting_of_the_process(tmp_path):
    path = write(tmp_path / "a.csv", "Title\n" + csv_text([(1, 17, "[17]", "word " * 50_000)]))
    subprocess.run([sys.executable, "-c", SCRIPT, path], check=True)
