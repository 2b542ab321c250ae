"""Corrections without weights, inside the loop: a file for each switch, and their order in `pose_rules`."""
