"""The questions that the commands and the API both ask. Each answer is a table."""
