"""Settings of the whole process. The command makes them; the API must leave its host alone."""

import gc
import os
import sys
from types import FrameType, ModuleType

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_HIDDEN_FROM = {"pandas": "sklearn", "cloudpickle": "pyarrow"}
_ONLY_DOCSTRINGS = "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars"


class _WithoutOptionalImports:
    """Some libraries import another if they can, for features that the command never uses.

    scikit-learn gets only arrays from us, and pandas costs 0.3 s and 60 MB. Arrow pickles nothing.
    Others still get them: Arrow needs pandas for a timestamp with nanoseconds.
    """

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if library := _HIDDEN_FROM.get(name):
            frame: FrameType | None = sys._getframe()
            while frame := frame and frame.f_back:
                if frame.f_globals.get("__name__", "").partition(".")[0] == library:
                    raise ModuleNotFoundError(f"{name} is hidden from {library}", name=name)


def tune_for_start_up() -> None:
    # Starting OpenBLAS's threads, and collecting garbage during imports, take a tenth of a call.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to more memory, and is no faster here.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(1_000_000)
    sys.meta_path.insert(0, _WithoutOptionalImports())
    # Nobody calls help() here, and attaching NumPy's docstrings takes a twenty-fifth of a call.
    for name in _ONLY_DOCSTRINGS:
        sys.modules.setdefault(name, ModuleType(name))
    if sys.platform == "linux":
        import ctypes

        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
            # glibc would return each freed array, at a page fault per 4 KiB to get it back.
            set_option(_M_MMAP_THRESHOLD, 32 << 20)
            set_option(_M_TRIM_THRESHOLD, 256 << 20)
            # With one heap for all threads, what the readers have freed serves the scoring.
            set_option(_M_ARENA_MAX, 1)


def tune_for_the_app() -> None:
    """Call this before Textual is imported."""
    # It runs for hours, and its widgets form cycles.
    gc.set_threshold(200_000)
    # Workers that run Python would otherwise hold up each step of a frame for 5 ms.
    sys.setswitchinterval(0.0005)
    # A key's second part, such as the detail, waits for the next frame.
    os.environ.setdefault("TEXTUAL_FPS", "120")
