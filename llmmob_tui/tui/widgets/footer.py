"""A few keys that work now.

Textual's footer mounts a widget for each key at every change of focus. With the same keys, a
change of tab then took 60 to 85 ms of the event loop instead of 25, and sent 1 to 2 KB more. At 80
columns it cuts off the end of its line, which on the table for a paper holds the key to quit.
"""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from rich.text import Text
from textual.binding import ActiveBinding

from llmmob_tui.tui.widgets.canvas import Canvas

# When the line is too short, the way to the help and the way out stay.
_AT_THE_END = ("help", "app.quit")


@runtime_checkable
class OffersKeys(Protocol):
    def offered_keys(self) -> Mapping[str, str]:
        """Labels for keys that are bound elsewhere but matter here. An empty one hides its key."""


class Footer(Canvas):
    DEFAULT_CSS = "Footer { dock: bottom; height: 1; background: $surface; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.repaint())

    def _labels(self, active: Mapping[str, ActiveBinding]) -> dict[str, str]:
        """By key, the most useful first."""
        focused = self.screen.focused
        chain = focused.ancestors_with_self if focused else []
        offered = next((node.offered_keys() for node in chain if isinstance(node, OffersKeys)), {})
        labels = {key: own.binding.description for key, own in active.items() if own.binding.show}
        labels = {**offered, **labels, **offered}
        return {k: text for k, text in labels.items() if text and k in active and active[k].enabled}

    def draw(self, width: int, height: int) -> list[Text]:
        active = self.screen.active_bindings
        left, right = list[Text](), list[Text]()
        # Of several keys for one action, the first stands for all.
        labels = self._labels(active)
        first = {label: key for key, label in reversed(labels.items())}
        for key, label in labels.items():
            if first[label] == key:
                binding = active[key].binding
                entry = Text.assemble((self.app.get_key_display(binding), "heading"), f" {label}")
                (right if binding.action in _AT_THE_END else left).append(entry)
        while True:
            for gap in (Text("  "), Text(" ")):
                start, end = Text(" ") + gap.join(left), gap.join(right) + Text(" ")
                if (spare := width - start.cell_len - end.cell_len) >= len(gap) or not left:
                    return [start + Text(" " * spare) + end]
            left.pop()
