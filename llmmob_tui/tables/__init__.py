"""The tables that the app, the commands and the API share."""
