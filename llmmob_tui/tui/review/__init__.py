"""Review mode: one miss at a time, with its tags on the number keys."""
