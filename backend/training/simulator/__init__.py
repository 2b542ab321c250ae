"""The teacher: a small game that plays clips, and whose fights the networks learn."""
