"""This computer's settings, the backend's process, and the jobs that talk to it."""
