"""The animator's own rigs, weapons and clips: reading them, fitting a body to them, and keying them."""
