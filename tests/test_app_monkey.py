"""Seeded bursts of keys, with no pause between them, must never bring the app down."""

import asyncio
import os
import random

import pytest
from textual import events

from tests.driver import running
from tests.support import write, write_run

KEYS = [
    *"12345jjjkklhgGsSwmvtrauynJKddNAbBxxopcRRDf0",
    *["enter", "escape"] * 4,
    "tab",
    "pagedown",
    "slash",
    "space",
    "question_mark",
]
SEEDS = range(int(os.environ.get("MONKEY_SEEDS", "3")))


@pytest.mark.parametrize("seed", SEEDS)
async def test_random_keys(samples, seed):
    rng = random.Random(seed)
    write_run(samples / "results" / "tiny", [(1, "Old Bridge", "", "")])
    write(samples / "results" / "broken" / "01.csv", "user_id,prediction\n1,2\n")
    (samples / "data" / "synthetic" / "synthetic_train.csv").write_text(
        "user_id,location_id,start_day,start_min,weekday\n"
    )
    async with running(samples) as app:
        for _ in range(60):
            for key in rng.choices(KEYS, k=rng.randint(1, 8)):
                app.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await asyncio.sleep(rng.choice([0, 0.01, 0.15]))
            if rng.random() < 0.05:
                await app.pilot.resize_terminal(rng.randint(10, 160), rng.randint(4, 50))
        await app.pilot.resize_terminal(120, 40)
        await app.settles()
        await app.press(*["escape"] * 8)
        await app.sees("quit")
        assert app.app.focused is not None
