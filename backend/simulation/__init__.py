"""The loop that plays a choreography step by step, and turns the steps into a take."""
