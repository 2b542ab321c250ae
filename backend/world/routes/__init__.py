"""Where each size of fighter can walk, and the way from one place to another. It needs only numpy."""
