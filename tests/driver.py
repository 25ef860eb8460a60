"""Drives the app by keys and reads its screen, as a user does."""

import asyncio
import contextlib
import os
import time
from pathlib import Path

from llmmob_tui.tui.app import LlmmobApp
from llmmob_tui.workspace.core import Workspace
from tests.support import write

PATIENCE_SECONDS = 30


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def cursor_row(self):
        """The focused widget's line with the cursor, as words."""
        return (
            next(line for line in self.app.focused.text.splitlines() if "▸ " in line)
            .split("▸ ")[1]
            .split()
        )

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"the screen stayed:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in " ".join(self.screen.split()) for text in texts))

    async def settles(self):
        """Waits until no work is under way and the screen has been the same for a few rounds."""
        rounds = []

        def is_still():
            is_busy = any(not worker.is_finished for worker in self.app.workers)
            rounds.append(None if is_busy else self.screen)
            return rounds[-1] is not None and rounds[-8:] == rounds[-1:] * 8

        await self.pilot.pause()
        await self.until(is_still)

    async def matches(self, golden):
        """Waits for the very text of the file, so that a slow machine changes nothing."""

        def text():
            return "".join(f"{line.rstrip()}\n" for line in self.screen.splitlines())

        if os.environ.get("UPDATE_GOLDEN"):
            await self.settles()
            write(golden, text())
        wanted = golden.read_text(encoding="utf-8")
        with contextlib.suppress(AssertionError):
            await self.until(lambda: text() == wanted)
        assert text() == wanted

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def answer(self, key, text):
        await self.press(key, *text, "enter")


@contextlib.asynccontextmanager
async def running(path, size=(120, 40), **options):
    async with LlmmobApp(Workspace(Path(path), **options), path).run_test(
        size=size, notifications=True
    ) as pilot:
        yield Driver(pilot)
