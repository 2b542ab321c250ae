"""What a body needs to shoot a bow, and to carry, swing and throw a prop."""
