"""The HTTP service that the add-on talks to."""
