"""Two pages for a reader who knows nothing of gait recognition, as HTML and as PDF."""
