"""What panes ask of the screen."""

from dataclasses import dataclass

from textual.message import Message

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.tui.tabs import Tab


@dataclass
class DrillDown(Message):
    """Narrow the filter, and show the samples."""

    where: str
    wrong_at: int = 0
    tab: Tab = Tab.MISSES


@dataclass
class WrongAtChosen(Message):
    wrong_at: int


@dataclass
class RunChosen(Message):
    source: Source


@dataclass
class RunRead(Message):
    source: Source
    result: Summary | LlmmobError


class ReviewChanged(Message):
    pass


class SettingsChanged(Message):
    """The project file was written, so runs have to be read again."""
