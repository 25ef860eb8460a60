"""Write docs/screenshot.svg: the app on the sample results, driven by keys."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from llmmob_tui.tui.app import LlmmobApp
from llmmob_tui.workspace.core import Workspace

PROJECT = Path(__file__).parents[1]
STEPS = [["G", "k", "k"], ["enter"]]


async def main():
    app = LlmmobApp(Workspace(), PROJECT / "sample_results")
    app.theme = "textual-dark"
    async with app.run_test(size=(132, 33)) as pilot:
        for keys in STEPS:
            await pilot.pause(4)
            await pilot.press(*keys)
        await pilot.pause(1)
        # Without its web fonts, the picture fetches nothing.
        picture = re.sub(
            r"@font-face \{.*?\}", "", app.export_screenshot(simplify=True), flags=re.S
        )
    # Some viewers would drop the spaces at the start of a text.
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (PROJECT / "docs" / "screenshot.svg").write_text(picture, encoding="utf-8")


with tempfile.TemporaryDirectory() as home:
    os.environ.update({f"XDG_{kind}_HOME": home for kind in ("CACHE", "DATA", "CONFIG")})
    asyncio.run(main())
