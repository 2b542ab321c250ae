"""Turns a written list of beats into keys. `draft.py` is the way in, and docs/reference/beats.md has the grammar."""
