"""Turns the Kinect skeletons of the GIST pathological gaits into poses and silhouettes.

Jun, Lee, Lee, Lee and Kim, "Pathological gait classification using Kinect v2 and gated recurrent
neural networks", IEEE Access 8, 2020. Everyone gets the same limb widths for their height, so the
silhouettes show less of a person than filmed ones do.
"""

import csv
import re
from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.files import atomic
from gaitprivacy.core.skeleton import HIPS
from gaitprivacy.data.formats.poses import Poses, write_poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.nn.matching import unit_length
from gaitprivacy.simulate.camera import fit_camera
from gaitprivacy.simulate.gait import FACE, Motion
from gaitprivacy.vision.flat import Widths, draw_flat

FPS = 30
HEADING = 126  # degrees; from half in front, both a swaying trunk and a lifted knee show
PATH_MIDDLE, PATH_LENGTH = 1.05, 3.2  # metres along the walkway
PICTURE = 640, 360
NAME = re.compile(r"human(\d+)_(\D+)(\d+)")

# Kinect's joints. The limbs are in COCO's order, from the shoulders to the ankles.
_HEAD, _CHEST, _FEET = 3, 20, [15, 19]
_LIMBS = [4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18]
_CHAIN = [3, 20, 0, 13, 14]  # from the head to an ankle
_CHAIN_SHARE = 0.89  # of the stature


def convert_gist(source: Path, folder: Path) -> tuple[Path, Path]:
    """Writes every trial under `source` into `folder`, and returns the two sheets.

    Of a trial that several sensors saw, the first file by name is taken.
    """
    trials = {
        (f"{int(match[1]):02d}", f"t{match[3]}", match[2]): path
        for path in sorted(source.rglob("human*/*.csv"), reverse=True)
        if (match := NAME.fullmatch(path.parent.name))
    }
    if not trials:
        raise AuditError(
            f"{source} holds no folders such as human1_antalgic1. Give the unpacked data set."
        )
    for ids, path in trials.items():
        _convert(path, folder, Path(*ids))
    sheets = folder / "poses.csv", folder / "silhouettes.csv"
    for sheet, ending in zip(sheets, (".parquet", ""), strict=True):
        rows = [(*ids, f"{sheet.stem}/{'/'.join(ids)}{ending}", ids[2]) for ids in sorted(trials)]
        with atomic(sheet) as path, path.open("w", newline="") as file:
            csv.writer(file).writerows([("subject", "scene", "sequence", "path", "label"), *rows])
    return sheets


def read_skeletons(path: Path) -> np.ndarray:
    """[T, 25, 3] in metres at a steady rate, with x to the right, y ahead and z up."""
    try:
        table = np.loadtxt(path, ndmin=2)
        skeletons = table[:, 1:].reshape(len(table), 25, 4)[..., 1:]
    except ValueError as error:
        raise AuditError(f"{path} should hold a time and 25 joints a line: {error}") from error
    tracked = np.ptp(skeletons, axis=1).all(1)  # a lost skeleton is written as zeros
    if tracked.sum() < 2:
        raise AuditError(f"{path} holds fewer than two skeletons. Remove it.")
    # The clock shows only seconds, and starts again every minute.
    times = np.maximum.accumulate(np.unwrap(table[tracked, 0], period=60))
    steady = np.arange(times[0], times[-1], 1 / FPS)
    columns = skeletons[tracked].reshape(len(times), -1).T
    return np.stack([np.interp(steady, times, column) for column in columns], 1).reshape(-1, 25, 3)


def _convert(path: Path, folder: Path, clip: Path) -> None:
    skeletons = read_skeletons(path)
    bones = np.linalg.norm(np.diff(skeletons[:, _CHAIN], axis=1), axis=2)
    stature = float(np.median(bones.sum(1))) / _CHAIN_SHARE
    camera = fit_camera(*PICTURE, PATH_LENGTH)
    motion = _motion(skeletons, stature).placed(0, 0, -PATH_MIDDLE)
    motion = motion.placed(HEADING, 0, camera.distance)
    joints, toes = camera.project(motion.joints), camera.project(motion.toes)
    heights = stature * camera.pixels_per_metre(motion.joints[:, HIPS].mean(1))

    pictures = folder / "silhouettes" / clip
    pictures.mkdir(parents=True, exist_ok=True)
    count, boxes = len(skeletons), []
    for frame in range(count):
        image = np.zeros(PICTURE[::-1], np.uint8)
        draw_flat(image, joints[frame], heights[frame], Widths(), toes[frame])
        image = cv2.threshold(image, 127, 255, cv2.THRESH_BINARY)[1]
        left, top, width, height = cv2.boundingRect(image)
        boxes.append((left, top, left + width, top + height))
        with atomic(pictures / f"{frame:04d}.png") as picture:
            picture.write_bytes(cv2.imencode(".png", image)[1].tobytes())

    poses = Poses(
        frame=np.arange(count),
        track=np.zeros(count, int),
        walker=np.ones(count, bool),
        box=np.array(boxes),
        score=np.ones(count),
        joints=np.dstack([joints, np.ones(joints.shape[:2])]),
        video=VideoInfo(*PICTURE, np.arange(count) / FPS),
        extractor="Kinect v2",
    )
    with atomic(folder / "poses" / f"{clip}.parquet") as file:
        write_poses(file, poses)


def _motion(skeletons: np.ndarray, stature: float) -> Motion:
    """Kinect has no face, so the simulator's is put on its head, turned as the shoulders are."""
    up = unit_length(skeletons[:, _HEAD] - skeletons[:, _CHEST])
    ahead = unit_length(np.cross(up, skeletons[:, _LIMBS[1]] - skeletons[:, _LIMBS[0]]))
    axes = np.stack([np.cross(ahead, up), ahead, up], axis=1)
    face = skeletons[:, [_HEAD]] + stature * FACE @ axes
    joints = np.concatenate([face, skeletons[:, _LIMBS]], axis=1)
    return Motion(joints, skeletons[:, _FEET], np.empty((len(joints), 0, 3)))
