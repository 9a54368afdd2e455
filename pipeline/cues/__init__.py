"""Evidence for the cut from each person's pose, colours and contours. docs/cues.md explains the methods."""
