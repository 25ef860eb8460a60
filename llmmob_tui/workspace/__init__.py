"""What is open and loaded: the one door to the core for the app, the commands and the API."""
