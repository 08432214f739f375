"""A video's poses in a process of their own, so that start-up counts.

`python pose_command.py ours WEIGHTS VIDEO`, or `export FOLDER VIDEO HEIGHT WIDTH`.
"""

import os
import sys
from pathlib import Path

import gaitprivacy.vision.yolo.openvino_engine  # noqa: F401  (it switches OpenVINO's analytics off)


def ours(weights, video):
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.core.source import Source
    from gaitprivacy.core.workspace import user_cache
    from gaitprivacy.data.formats.poses import write_poses
    from gaitprivacy.data.video.reader import Video
    from gaitprivacy.stages.poses import extract
    from gaitprivacy.study.settings.detectors import PoseModel
    from gaitprivacy.vision.detectors import load_finder

    hardware = Hardware(len(os.sched_getaffinity(0)), "cpu")
    detector = load_finder(PoseModel(weights=weights), hardware, user_cache())
    write_poses(Path("poses.parquet"), poses := extract(Video(Source(video)), detector))
    return len(poses.frame)


def export(folder, video, *shape):
    from gaitprivacy.vision.yolo.offline import ultralytics

    model = ultralytics.YOLO(folder, task="pose")
    results = model.predict(video, imgsz=list(map(int, shape)), stream=True, verbose=False)
    return sum(map(len, results))


if __name__ == "__main__":
    print({"ours": ours, "export": export}[sys.argv[1]](*sys.argv[2:]))
