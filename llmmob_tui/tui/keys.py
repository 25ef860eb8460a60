"""Key bindings."""

from textual.binding import Binding


def key(
    keys: str, action: str, help_text: str, footer: str = "", display: str | None = None
) -> Binding:
    """With priority, a key's action ends before the next key is read.

    Over a slow link keys arrive in bursts, and the letters after `/` must reach the prompt.
    """
    return Binding(keys, action, footer or help_text, bool(footer), display, True, help_text)
