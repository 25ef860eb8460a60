"""Options, the project file, and the user's own folders."""
