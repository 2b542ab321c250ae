"""What the loop does around the networks on each step, and the finishing pass after it."""
