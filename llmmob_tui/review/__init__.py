"""Tags and notes on samples."""
