"""From keys to a command for each step. Only the planner looks ahead."""
