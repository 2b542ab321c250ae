"""What other rigs and other programs need of a take."""
