"""One pane for each tab."""
