"""Where the roots really go: on the ground, along walls, through the air and out of each other."""
