"""How the timeline holds grabs and flights."""
