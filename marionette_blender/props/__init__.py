"""The objects that fighters carry, throw and knock over, and their arrows: read from the scene, and moved by takes."""
