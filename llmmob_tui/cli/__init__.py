"""The `llmmob` command."""
