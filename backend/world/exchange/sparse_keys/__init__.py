"""Turns motion that has a value on every frame into the few Bézier keys that an animator would have set."""
