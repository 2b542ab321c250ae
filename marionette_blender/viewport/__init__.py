"""What is drawn in the viewport and the timeline."""
