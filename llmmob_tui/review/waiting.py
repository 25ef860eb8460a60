"""Changes that wait for a store that cannot be locked. Each is a file, which needs no lock."""

import json
import os
import time
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.marks import Change, from_json, to_json


class Waiting:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[str, list[Change]] = {}

    def add(self, changes: Sequence[Change]) -> None:
        self.folder.mkdir(0o700, exist_ok=True)
        partial = self.folder / f"{time.time_ns():020d}-{uuid.uuid4().hex}.partial"
        with partial.open("x") as file:
            json.dump([list(map(to_json, change)) for change in changes], file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(partial.with_suffix(".json"))

    def read(self) -> dict[str, list[Change]]:
        """By file name, the oldest first."""
        try:
            names = sorted(name for name in os.listdir(self.folder) if name.endswith(".json"))
        except FileNotFoundError:
            return {}
        found = {}
        for name in names:
            try:
                found[name] = self._known.get(name) or self._parse(name)
            except FileNotFoundError:
                # Another instance has just moved it into the store.
                continue
            except (ValueError, TypeError) as error:
                raise LlmmobError(f"{self.folder / name}: is damaged; move it away") from error
        self._known = found
        return found

    def _parse(self, name: str) -> list[Change]:
        pairs = json.loads((self.folder / name).read_bytes())
        return [Change(*map(from_json, pair)) for pair in pairs]

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
