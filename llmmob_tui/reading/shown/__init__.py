"""The stays that a run itself holds: in columns of its own, or in a stored prompt."""
