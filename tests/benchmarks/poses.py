"""Times pose extraction, decoding included, beside ultralytics with the same weights and size.

    python tests/benchmarks/poses.py WEIGHTS IMGSZ VIDEO...

Each contender is loaded and warmed up first. Rounds alternate, and the median counts.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from gaitprivacy.formats.poses import write_poses
from gaitprivacy.hardware import Hardware
from gaitprivacy.poses.stage import extract
from gaitprivacy.tracking import groups, match, overlap
from gaitprivacy.video.reader import Video
from gaitprivacy.video.source import Source
from gaitprivacy.walker import choose_walker
from gaitprivacy.yolo.detector import PoseDetector
from gaitprivacy.yolo.offline import ultralytics
from gaitprivacy.yolo.settings import Yolo

ROUNDS = 3
CORES = len(os.sched_getaffinity(0))


def ours(weights, imgsz, precision, folder, window=True):
    """All that the poses stage does for a clip: decode, detect, track, choose and write."""
    detector = PoseDetector(
        Yolo(weights=weights, imgsz=imgsz, precision=precision, window=window),
        Hardware(CORES),
        folder,
    )

    def run(video):
        torch.set_num_threads(1)
        poses = choose_walker(extract(Video(Source(video)), detector))
        write_poses(folder / "poses.parquet", poses)
        return {frame: (poses.box[rows], poses.joints[rows]) for frame, rows in groups(poses.frame)}

    return run


def theirs(weights, imgsz, threads=None, **options):
    model = ultralytics.YOLO(weights, task="pose")

    def run(video):
        # Setting the model up sets this count; it is repeated, as the contenders share a process.
        torch.set_num_threads(threads or ultralytics.utils.NUM_THREADS)
        results = model.predict(video, imgsz=imgsz, stream=True, verbose=False, **options)
        return {
            frame: (result.boxes.xyxy.cpu().numpy(), result.keypoints.data.cpu().numpy())
            for frame, result in enumerate(results)
            if len(result.boxes)
        }

    return run


def exported(weights, imgsz, video, folder):
    """ultralytics' OpenVINO export, at the input shape that its predict loop uses."""
    info = Video(Source(video)).info
    shape = [
        -(-round(side * imgsz / max(info.width, info.height)) // 32) * 32
        for side in (info.height, info.width)
    ]
    model = ultralytics.YOLO(shutil.copy(weights, folder))
    return theirs(model.export(format="openvino", imgsz=shape), shape)


def agreement(found, reference):
    """The mean keypoint distance in body heights, and the share of the reference's people found."""
    errors, people = [], 0
    for frames, reference_frames in zip(found, reference, strict=True):
        for frame, (boxes, joints) in reference_frames.items():
            people += len(boxes)
            if frame in frames:
                for i, j in match(overlap(boxes, frames[frame][0]), 0.3).items():
                    distance = np.linalg.norm(joints[i, :, :2] - frames[frame][1][j, :, :2], axis=1)
                    errors.append(distance.mean() / (boxes[i, 3] - boxes[i, 1]))
    return np.mean(errors), len(errors) / people


def main(weights, imgsz, videos, folder):
    contenders = {
        "ultralytics predict, as installed": theirs(weights, imgsz),
        "ultralytics, batches of 16, all cores": theirs(weights, imgsz, CORES, batch=16),
        "ultralytics, OpenVINO export": exported(weights, imgsz, videos[0], folder),
        "gaitprivacy, float32, whole frames": ours(weights, imgsz, "float32", folder, False),
        "gaitprivacy, whole frames": ours(weights, imgsz, "auto", folder, False),
        "gaitprivacy": ours(weights, imgsz, "auto", folder),
    }
    frames = sum(len(Video(Source(video))) for video in videos)
    seconds, found = {name: [] for name in contenders}, {}
    for run in contenders.values():
        run(videos[0])
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            started = time.perf_counter()
            found[name] = [run(video) for video in videos]
            seconds[name].append(time.perf_counter() - started)

    baseline = next(iter(contenders))
    print(f"{frames} frames, imgsz {imgsz}, {CORES} cores")
    print(f"{'':40}ms a frame  speed  keypoint error  people found")
    for name in contenders:
        taken, (error, share) = (
            statistics.median(seconds[name]),
            agreement(found[name], found[baseline]),
        )
        speed = statistics.median(seconds[baseline]) / taken
        print(f"{name:40}{1000 * taken / frames:10.2f}{speed:6.1f}×{error:16.2%}{share:14.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], int(sys.argv[2]), sys.argv[3:], Path(scratch))
