"""The usual way to hide people with ultralytics: `python loop.py WEIGHTS IN OUT [N]`.

It blurs the boxes of the first N frames, or of all, and prints the median seconds of a frame.
"""

import statistics
import sys
import time
from itertools import islice

import cv2

from gaitprivacy.vision.yolo.offline import ultralytics

WIDTH = 50  # pixels


def main(weights, source, target, frames=None):
    model, video = ultralytics.YOLO(weights), cv2.VideoCapture(source)
    size = [int(video.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)]
    codec, rate = cv2.VideoWriter.fourcc(*"mp4v"), video.get(cv2.CAP_PROP_FPS)
    writer, ends = cv2.VideoWriter(target, codec, rate, size), []
    for result in islice(model.predict(source, stream=True, verbose=False), frames and int(frames)):
        image = result.orig_img
        for left, top, right, bottom in result.boxes.xyxy.int().tolist():
            if (patch := image[top:bottom, left:right]).size:
                patch[:] = cv2.blur(patch, (WIDTH, WIDTH))
        writer.write(image)
        ends.append(time.perf_counter())
    writer.release()
    print(statistics.median(map(float.__sub__, ends[1:], ends)))


if __name__ == "__main__":
    main(*sys.argv[1:])
