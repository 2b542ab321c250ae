"""What the animator sees, in numbers: each measure is taken on scene frames, from the body's visible surface.

A rule must not be able to hide under a measure, so nothing here shares code or a constant with one.
"""
