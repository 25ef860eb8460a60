"""What a run's scores depend on besides its own files."""

from typing import NamedTuple

from llmmob_tui.reading.files import File
from llmmob_tui.settings.options import Options


class SettingsState(NamedTuple):
    """Compares unequal once the project file, or a file that it names, has changed."""

    options: str
    files: tuple[File, ...]

    @classmethod
    def of(cls, options: Options) -> "SettingsState":
        return cls(repr(options), tuple(File.at(str(path)) for path in options.side_files))

    @classmethod
    def for_reading(cls, options: Options) -> "SettingsState":
        """Without what is applied to a run after it was read."""
        return cls.of(options._replace(aliases={}, places=None, project=None))
