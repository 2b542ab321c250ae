"""Networks that play one monster and one hunter together. They need torch, so they load only when they play."""
