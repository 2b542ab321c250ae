"""All fighters of a running fight, as records of arrays, and what each knows of the others."""
