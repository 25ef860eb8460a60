"""Shares a line's width among columns, for the app and for printed tables."""

from collections.abc import Sequence

from llmmob_tui.output.table import Column

_ROOM_FOR_AN_ID = 19


def allocate(
    columns: Sequence[Column], natural: Sequence[int], room: int, gap: int, narrowest_prose: int
) -> list[int]:
    """The widths of as many of the first columns as fit. A figure is never cut."""

    def least(index: int, column: Column) -> int:
        most = max(room * (2 if index else 4) // 10, _ROOM_FOR_AN_ID)
        most = narrowest_prose * column.stretch or most
        return natural[index] if column.numeric else min(natural[index], most)

    def spare() -> int:
        return room - sum(widths) - gap * (len(widths) - 1)

    widths = [least(index, column) for index, column in enumerate(columns)]
    while spare() < 0 and len(widths) > 1:
        widths.pop()
    weights = [column.stretch for column in columns[: len(widths)]]
    for index in [*(i for i, weight in enumerate(weights) if weight), *range(len(widths))]:
        share = spare() * weights[index] // sum(weights[index:]) if weights[index] else spare()
        widths[index] = min(natural[index], widths[index] + max(share, 0))
    return widths
