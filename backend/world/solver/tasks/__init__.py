"""Tasks turn constraints into rows of a linear system: each has an error, a direction to move in, and a softness."""
