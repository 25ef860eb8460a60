"""The filter language of the app, the commands and the API."""
