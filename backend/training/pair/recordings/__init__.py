"""Takes and captures as training fights, in place of the simulator's."""
