"""The problems and the events of crowds."""
