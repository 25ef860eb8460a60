"""Progress reports and wording, which know nothing of runs."""
