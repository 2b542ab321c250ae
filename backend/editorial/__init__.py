"""What an editor is given: a movie for each shot, the whole cut, and a timeline."""
