"""Pose extraction, decoding included, beside ultralytics with the same weights and size."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import CORES, alternate, print_table
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.source import Source
from gaitprivacy.data.formats.poses import write_poses
from gaitprivacy.data.tracking import groups, match, overlap
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.poses import extract
from gaitprivacy.study.settings.detectors import PoseModel
from gaitprivacy.vision.detectors import load_finder
from gaitprivacy.vision.walker import choose_walker
from gaitprivacy.vision.yolo.offline import ultralytics

IMGSZ = 640


def ours(weights, imgsz, precision, folder, window=True):
    """All that the poses stage does for a clip: decode, detect, track, choose and write."""
    detector = load_finder(
        PoseModel(weights=weights, imgsz=imgsz, precision=precision, window=window),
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
    """ultralytics' OpenVINO export, and its input shape: the one that its predict loop uses."""
    info = Video(Source(video)).info
    shape = [
        -(-round(side * imgsz / max(info.width, info.height)) // 32) * 32
        for side in (info.height, info.width)
    ]
    model = ultralytics.YOLO(shutil.copy(weights, folder))
    return model.export(format="openvino", imgsz=shape), shape


def agreement(found, reference):
    """The mean keypoint distance in body heights, and the share of the reference's people found."""
    errors = []
    for frame in reference.keys() & found.keys():
        (boxes, joints), (own_boxes, own_joints) = reference[frame], found[frame]
        for i, j in match(overlap(boxes, own_boxes), 0.3).items():
            distance = np.linalg.norm(joints[i, :, :2] - own_joints[j, :, :2], axis=1)
            errors.append(distance.mean() / (boxes[i, 3] - boxes[i, 1]))
    return np.mean(errors), len(errors) / sum(len(boxes) for boxes, _ in reference.values())


def run(inputs, folder):
    weights, videos = inputs.weights("pose"), inputs.videos()
    contenders = {
        "ultralytics' `predict` loop, as installed": theirs(weights, IMGSZ),
        "ultralytics, batches of 16 on all cores": theirs(weights, IMGSZ, CORES, batch=16),
        "gaitprivacy, float32, `window: false`": ours(weights, IMGSZ, "float32", folder, False),
    }
    if torch.cuda.is_available():
        contenders["ultralytics, batches of 16 in float16"] = theirs(
            weights, IMGSZ, CORES, batch=16, quantize=16
        )
    else:
        contenders["ultralytics' OpenVINO export"] = theirs(
            *exported(weights, IMGSZ, videos[0], folder)
        )
        contenders["gaitprivacy, `window: false`"] = ours(weights, IMGSZ, "auto", folder, False)
    contenders["gaitprivacy"] = ours(weights, IMGSZ, "auto", folder)
    for video in videos:
        frames = len(Video(Source(video)))
        timings = alternate({name: partial(each, video) for name, each in contenders.items()})
        baseline, rows = next(iter(timings.values())), []
        for name, (seconds, found) in timings.items():
            error, share = agreement(found, baseline.result)
            speed = f"{1000 * seconds / frames:.1f}", f"{baseline.seconds / seconds:.1f}×"
            rows.append([name, *speed, f"{error:.2%}", f"{share:.1%}"])
        title = f"Poses of {frames} frames of {Path(video).name}"
        print_table([title, "ms a frame", "Speed", "Keypoint distance", "People found"], rows)
