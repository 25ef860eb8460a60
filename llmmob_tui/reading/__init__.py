"""From files on disk to runs and datasets."""
