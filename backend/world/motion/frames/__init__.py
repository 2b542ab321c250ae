"""The parts of the finishing pass, which works on scene frames."""
