"""Keyed grabs: the grip that each has, and the steps on which the loop hears of it."""
