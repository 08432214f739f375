"""The memory that a job on video needs for the size of its pictures. Length adds nothing."""

# Peaks grew by 112 bytes a pixel from 720p to 8K, in decoders, the encoder and batches of frames.
PIXEL_BYTES = 150


def picture_megabytes(width: float, height: float) -> int:
    """Beyond what the job takes with tiny pictures."""
    return round(PIXEL_BYTES * width * height / 1e6)
