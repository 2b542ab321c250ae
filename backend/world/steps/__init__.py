"""The last stage of a step: the networks' poses are shaped by the notes, and corrected by the solver."""
