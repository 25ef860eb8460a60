import subprocess
import sys

from tests.support import PROJECT, SAMPLES


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_the_script_writes_exactly_the_shipped_files(tmp_path):
    subprocess.run(
        [sys.executable, PROJECT / "scripts" / "make_sample_results.py", tmp_path], check=True
    )
    assert contents(tmp_path) == contents(SAMPLES)
    assert sum(map(len, contents(SAMPLES).values())) < 1_000_000
