import gc
import os

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.run import Lists
from llmmob_tui.support import spill

TEXTS = [f"reason {number} " + "é" * 300 for number in range(4000)]


def test_text_on_disk_reads_the_same_and_leaves_no_file_open():
    gc.collect()
    before = len(os.listdir("/dev/fd"))
    column = columnar.TextColumn([columnar.on_disk(columnar.strings(TEXTS)) for _ in range(3)])
    assert sum(arena.used for arena in spill._arenas) > 7_000_000
    spill.release()
    assert column.texts(np.array([11_999, 0, 4001])) == [TEXTS[-1], TEXTS[0], TEXTS[1]]
    del column
    gc.collect()
    assert len(os.listdir("/dev/fd")) <= before


def test_lists_on_disk_read_the_same():
    lists = Lists(np.arange(600_000, dtype=np.int32), np.array([0, 2, 599_999, 600_000])).on_disk()
    spill.release()
    assert not lists.items.flags.writeable
    assert lists.take(np.array([2, 0])).items.tolist() == [599_999, 0, 1]


def test_a_full_disk_only_costs_memory(monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "pwrite", refuse)
    assert columnar.on_disk(columnar.strings(TEXTS)).to_pylist() == TEXTS
