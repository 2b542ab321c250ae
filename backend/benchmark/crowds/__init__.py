"""The trials of crowds, and of the graphics card that can play them."""
