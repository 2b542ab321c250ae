"""Things that leave a hand, and then follow an empty in the world."""
