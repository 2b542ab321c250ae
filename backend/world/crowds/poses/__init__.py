"""From PoseGPT's output to the steps that a battle keeps: feet, trunks, blows and falls."""
