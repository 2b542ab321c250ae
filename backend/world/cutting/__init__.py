"""Covers a take with cameras, and cuts between them. `planning.py` is the way in.

The method is that of Galvane, Ronfard, Lino and Christie, "Continuity Editing for 3D Animation" (AAAI 2015): each
candidate camera has a cost at each time, so has each cut and each length of shot, and the cheapest edit is found.
"""
