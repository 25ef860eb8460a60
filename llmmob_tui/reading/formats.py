"""The input formats. A new one is an entry of `FORMATS`, and the functions that it names."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple


class Format(NamedTuple):
    """Functions are given as `module:name`, since looking for runs must not load NumPy."""

    suffixes: tuple[str, ...]
    read: str
    """`(file, request, resume)` yields a file's `Cells` and `Problem`s. See `cells.flattened`."""
    peek: str
    """`(file, schema, thorough)` gives the column names, each with its first values."""
    read_small: str = ""
    """`(files, request)` reads many small files at once. It yields a file that it declines."""
    is_mostly_other_things: bool = False
    """Such a file counts as results only if it has every column that is needed."""


FORMATS = {
    "csv": Format(
        (".csv", ".tsv", ".csv.gz", ".tsv.gz"),
        read="csv.delimited:read_csv",
        peek="csv.header:peek",
        read_small="csv.small_files:read_small_files",
    ),
    "parquet": Format((".parquet",), read="arrow.parquet:read_parquet", peek="arrow.parquet:peek"),
    "jsonl": Format(
        (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz"),
        read="json.lines:read_json_lines",
        peek="json.peeking:peek",
    ),
    "json": Format(
        (".json", ".json.gz", ""),
        read="json.documents:read_document",
        peek="json.peeking:peek",
        read_small="json.documents:read_documents",
        is_mostly_other_things=True,
    ),
}
FORMAT_OF_SUFFIX = {suffix: name for name, own in FORMATS.items() for suffix in own.suffixes}
_CODE_AND_NOTES = ".py .pyc .ipynb .sh .sbatch .slurm .r .js .md .rst .tex .html .yaml .yml .toml"
_PICTURES = ".pdf .png .jpg .jpeg .gif .svg .mp4"
_WEIGHTS = ".pt .pth .ckpt .safetensors .bin .gguf .onnx .npy"
NEVER_TABLES = frozenset(f"{_CODE_AND_NOTES} {_PICTURES} {_WEIGHTS}".split())
"""These are not even opened."""


def function(reference: str) -> Callable[..., Any]:
    module, _, name = reference.partition(":")
    found: Callable[..., Any] = getattr(import_module(f"llmmob_tui.reading.{module}"), name)
    return found
