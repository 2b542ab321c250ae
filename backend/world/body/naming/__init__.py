"""What the names in the animator's files say."""
