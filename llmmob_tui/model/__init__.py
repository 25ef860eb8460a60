"""The data that every layer shares: runs, datasets, ids and problems."""
