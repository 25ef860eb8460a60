"""What the app remembers from one start to the next: the theme."""

import contextlib
from pathlib import Path

from llmmob_tui.settings.folders import user_folder


def _theme_file() -> Path:
    return user_folder("config") / "theme"


def saved_theme() -> str | None:
    with contextlib.suppress(OSError, UnicodeError):
        return _theme_file().read_text(encoding="utf-8").strip()
    return None


def save_theme(name: str) -> None:
    with contextlib.suppress(OSError):
        _theme_file().parent.mkdir(parents=True, exist_ok=True)
        _theme_file().write_text(name + "\n", encoding="utf-8")
