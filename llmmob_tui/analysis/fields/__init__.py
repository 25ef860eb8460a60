"""The fields of a sample. `registry` lists them; each other module defines some."""
