"""Small inputs whose answers can be worked out by hand."""

import pickle
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import yaml

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.skeleton import STANDING
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.tracking import track
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.vision.walker import choose_walker

BODY = np.array(STANDING)
CPU = Hardware(1, "cpu")


def person(frames, x=50.0, step=4.0, height=100.0, feet=200.0):
    """Detections of someone who moves `step` pixels a frame, as (frame, box, joints)."""
    rows = []
    for frame in frames:
        centre = x + step * frame
        box = [centre - 0.2 * height, feet - height, centre + 0.2 * height, feet]
        joints = np.column_stack([BODY * height + [centre, feet], np.full(17, 0.9)])
        rows.append((frame, box, joints))
    return rows


def poses_of(*people, frames=40, fps=25, size=(640, 360)):
    """Tracked poses with the walker chosen."""
    rows = sorted((row for rows in people for row in rows), key=lambda row: row[0])
    video = VideoInfo(*size, np.arange(frames) / fps)
    frame = np.array([row[0] for row in rows], int)
    box = np.array([row[1] for row in rows], np.float32).reshape(-1, 4)
    joints = np.array([row[2] for row in rows], np.float32).reshape(-1, 17, 3)
    tracks, nobody = track(frame, box, video.times), np.zeros(len(rows), bool)
    return choose_walker(Poses(frame, tracks, nobody, box, np.full(len(rows), 0.9), joints, video))


def numbered_frames(count, size=(64, 48)):
    """Each frame shows its number as eight stripes, above a lower half that is black."""
    images = np.zeros((count, size[1], size[0], 3), np.uint8)
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1)
    images[:, :24, :64] = 255 * bits.repeat(8, axis=1)[:, None, :, None]
    return list(images)


def number_of(image):
    return int(np.packbits(image[8, 4:64:8, 0] > 127)[0])


def encode(
    path, images, codec="libx264", stamps=None, fps=25, rotation=0, options=None, pixels="yuv420p"
):
    """A video written without the product's writer, with key frames far apart."""
    with av.open(str(path), "w", container_options=options or {}) as container:
        quality = {"crf": "10", "g": "12"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=fps, options=quality)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else pixels
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = stamps[index] if stamps else index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def write_frames(images, suffix="png", *options):
    """Saves them in the folder `frames`, with OpenCV's options for the format."""
    Path("frames").mkdir(exist_ok=True)
    for number, image in enumerate(images):
        cv2.imwrite(f"frames/{number}.{suffix}", image, options)
    return "frames"


def write_pickle(content):
    Path("clip.pkl").write_bytes(pickle.dumps(content))
    return "clip.pkl"


class Trap:
    """Makes the file `sprung` if it is unpickled without care."""

    def __reduce__(self):
        return open, ("sprung", "w")


def placeholder_study(subjects=("01", "02", "03", "04"), **changes):
    """Writes study.yaml over empty recordings: enough for checking and planning."""
    for subject in subjects:
        for scene in ("a", "b", "c"):
            for sequence in ("1", "2"):
                video = Path(f"videos/{subject}/{scene}/{sequence}.mp4")
                video.parent.mkdir(parents=True, exist_ok=True)
                if not video.exists():
                    video.touch()
    study = {
        "recordings": "videos/{subject}/{scene}/{sequence}.mp4",
        "anonymizers": {"blur": {"method": "blur"}},
        "recognizers": {"linear": {"model": "linear"}},
        "splits": {"open": split(subjects[:2], subjects[2:])},
    }
    return save_study(study | changes)


def split(train, test, gallery=("a",), probe=("b",)):
    unseen = {"subjects": list(test), "gallery": list(gallery), "probe": list(probe)}
    return {"train": {"subjects": list(train)}, "tests": {"unseen": unseen}}


def save_study(study, path="study.yaml"):
    Path(path).write_text(yaml.safe_dump(study, sort_keys=False))
    return Path(path)
