"""Why a run misses, and what its score does not say. `registry` lists the findings."""
