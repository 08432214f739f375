"""Takes the walker's silhouettes from the masks of a video."""
