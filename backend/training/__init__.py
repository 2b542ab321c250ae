"""From artists' clips to a pack: clip library, fight simulator and trainers."""
