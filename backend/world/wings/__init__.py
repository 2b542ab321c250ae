"""Flight on wings: the course that fly keys set, the root that follows it, and the wingbeat over the pose."""
