"""Person masks by background subtraction."""

import cv2
import numpy as np

from gaitprivacy.background import empty_scene
from gaitprivacy.formats.masks import Mask
from gaitprivacy.formats.poses import Poses
from gaitprivacy.regions import paint_box
from gaitprivacy.tracking import groups
from gaitprivacy.video.reader import Video

MIN_AREA = 0.001  # of the frame; smaller specks are noise


def subtract_background(video: Video, poses: Poses, threshold: int) -> list[Mask]:
    """One mask for each connected region that differs from the empty scene.

    The poses only keep people out of the empty scene, so someone whom they miss is still found.
    """
    shape = poses.video.height, poses.video.width
    rows = dict(groups(poses.frame))

    def people(frame: int) -> np.ndarray:
        covered = np.zeros(shape, np.uint8)
        for row in rows.get(frame, ()):
            paint_box(covered, poses.box[row], 0.05 * (poses.box[row, 3] - poses.box[row, 1]))
        return covered

    scene = empty_scene(video, len(video), people)
    speck = np.ones((2, 2), np.uint8)
    gap = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (shape[0] // 80 * 2 + 1,) * 2)
    masks = []
    for frame, image in enumerate(video):
        blue, green, red = cv2.split(cv2.absdiff(image, scene))
        changed = (cv2.max(cv2.max(blue, green), red) >= threshold).view(np.uint8)
        changed = cv2.dilate(cv2.erode(changed, speck), speck, anchor=(0, 0))
        changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, gap)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(changed)
        for label, (left, top, width, height, area) in enumerate(stats.tolist()):
            if label and area >= MIN_AREA * changed.size:
                pixels = labels[top : top + height, left : left + width] == label
                masks.append(Mask.pack(frame, left, top, 1.0, pixels))
    return masks
