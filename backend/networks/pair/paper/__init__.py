"""The networks of the paper's release, and what lets them play as a pair's networks do."""
