"""Fits what the pose, colour and contour cues and the moment classifier ship with. Eyeline must be installed."""
