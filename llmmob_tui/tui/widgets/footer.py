"""The keys that work now. Textual's footer mounts a widget for each, at every change of focus."""

from rich.text import Text

from llmmob_tui.tui.widgets.canvas import Lines


class Footer(Lines):
    DEFAULT_CSS = "Footer { dock: bottom; background: $surface; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._list_keys())
        self._list_keys()

    def _list_keys(self) -> None:
        active = reversed(self.screen.active_bindings.values())
        shown = {
            binding.description: binding
            for _, binding, enabled, _ in active
            if enabled and binding.show
        }
        left, right = Text(), Text()
        for label, binding in reversed(shown.items()):
            # When the line is too short, the way to the help and the way out stay.
            side = right if label in ("help", "quit") else left
            side.append(f" {self.app.get_key_display(binding)}", "heading").append(f" {label}")
        self.show((left, right))
