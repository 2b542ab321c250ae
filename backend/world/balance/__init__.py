"""Balance: where the hips must go, so that the ground and gravity can account for a motion."""
