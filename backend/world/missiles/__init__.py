"""Arrows and thrown props inside the loop: when they are loosed, how they fly, and whom they strike."""
