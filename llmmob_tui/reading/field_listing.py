from collections.abc import Sequence

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File


def unreadable_run(
    message: str, files: Sequence[File], schema: Schema, *, truths: Sequence[str] = ()
) -> LlmmobError:
    return LlmmobError(message + (f"; choose with --columns truth={truths[0]}" if truths else ""))
