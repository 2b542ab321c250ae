"""From an artist's clips to a body's actions."""
