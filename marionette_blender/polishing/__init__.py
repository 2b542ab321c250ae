"""Hands a fighter over to the animator: tells `controls` what the take and the rig are, and keeps track of it."""
