"""The names of the actions that shoot, throw and swing."""
