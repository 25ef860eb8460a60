"""Which rows are the same sample, so that each counts once."""
