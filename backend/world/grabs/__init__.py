"""Two fighters that move as one: a hold, a lift, a throw or a ride."""
