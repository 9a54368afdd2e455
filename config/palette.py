"""The colours of people, in the overlay and on the page."""

PALETTE = ("#38bdf8", "#fb7185", "#4ade80", "#c084fc", "#fb923c", "#2dd4bf", "#f0abfc", "#a3e635", "#818cf8", "#d6a77a")
