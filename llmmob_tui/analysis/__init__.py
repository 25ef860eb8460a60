"""What a run means: slices, kinds of miss, baselines, checks and comparisons."""
