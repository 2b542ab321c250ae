"""Between keys on the timeline and a choreography."""
