"""The user's own folders for the cache, the notes and the settings."""

import os
from pathlib import Path
from typing import Literal

_APP = "llmmob-tui"


def user_folder(kind: Literal["cache", "data", "config"]) -> Path:
    """The XDG variables hold on every system."""
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if os.path.isabs(chosen):
        return Path(chosen, _APP)
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")(_APP)
    return folder
