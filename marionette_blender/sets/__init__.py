"""The objects that a fight is set among: what each is to a fighter, and how it moves."""
