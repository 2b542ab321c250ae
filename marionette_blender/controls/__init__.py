"""Keys what a rig plays on its own controls, as an animator would have. It knows of rigs, but not of fights."""
