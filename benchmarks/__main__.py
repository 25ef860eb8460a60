"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import compileall
import os
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import app, commands, goals, peers, shapes
from benchmarks.inputs import Inputs

PROJECT = Path(__file__).parents[1]
PARTS = {
    part.__name__: part
    for part in (
        *(peers.fast_peers, peers.slow_peers, goals.goals),
        *(shapes.shapes, shapes.ten_million, shapes.pairing, commands.commands),
        *(app.first_frame, app.large, app.keys, app.screens, app.walk),
    )
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: {' '.join(PARTS)}")
parser.add_argument(
    "--reference", type=Path, default=PROJECT.parent / "shared", help="holds data/ and bench/"
)
parser.add_argument(
    "--work", type=Path, default=PROJECT / "build" / "bench", help="for 14 GB of inputs"
)
given = parser.parse_args()
if unknown := set(given.parts) - set(PARTS):
    parser.error(f"no part {min(unknown)}")
if not (given.reference / "bench" / "peers.py").is_file():
    parser.error(f"{given.reference} has no bench/peers.py; name the folder with --reference")

for folder in (PROJECT / "llmmob_tui", sysconfig.get_path("purelib")):
    compileall.compile_dir(folder, quiet=2)
with tempfile.TemporaryDirectory() as home:
    os.environ.update({f"XDG_{kind}_HOME": home for kind in ("CACHE", "DATA", "CONFIG")})
    for name in given.parts or PARTS:
        PARTS[name](Inputs(given.reference, given.work))
