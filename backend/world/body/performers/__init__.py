"""Fighters with the animator's own rig, weapon or clips. Networks see the body; all else sees the performer."""
