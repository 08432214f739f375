"""The walks of one recording, found once and then kept."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.core.cache import Entry
from gaitprivacy.core.code_keys import code_of
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.keys import digest, recording_key, settings_key
from gaitprivacy.core.source import Source
from gaitprivacy.core.workspace import user_cache
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.walks.cutting import Walk, walks_in
from gaitprivacy.stages.walks.following import trails
from gaitprivacy.stages.walks.glance import Glance
from gaitprivacy.stages.walks.looking import frames_to_look_at, looks
from gaitprivacy.study.settings.detectors import PoseEstimator, Yolo
from gaitprivacy.vision.cameras import View
from gaitprivacy.vision.detectors import PoseFinder, load_finder


class Finder:
    """Keeps a file for each recording: a line with its empty scene, and one for each walk."""

    def __init__(
        self, pose: PoseEstimator, is_fitted: bool, hardware: Hardware, folder: Path
    ) -> None:
        """If it `is_fitted`, each recording gets the `imgsz` that fits it."""
        self.pose, self.is_fitted, self.hardware, self.folder = pose, is_fitted, hardware, folder
        self._key = settings_key(code_of(__name__, *pose.modules()).key, pose.key(), is_fitted)
        self._load = lru_cache(2)(self._loaded)

    def entry(self, source: Source) -> Entry:
        path = str(Path(source.path).resolve())
        reading = source.camera, source.folder_fps, source.topic
        key = settings_key(self._key, recording_key(path), reading)
        return Entry(str(self._file(source)), key)

    def _file(self, source: Source) -> Path:
        return self.folder / f"{digest(str(Path(source.path).resolve()))}.jsonl"

    def keep_only(self, sources: Iterable[Source]) -> None:
        """No picture stays of a recording that was deleted."""
        for file in set(self.folder.glob("*.jsonl")) - set(map(self._file, sources)):
            Entry(str(file), "").discard()

    def detector(self, seen: Glance) -> PoseFinder:
        return self._load(self._imgsz(seen))

    def _imgsz(self, seen: Glance) -> int:
        return self.pose.imgsz if isinstance(self.pose, Yolo) and not self.is_fitted else seen.imgsz

    def _loaded(self, imgsz: int) -> PoseFinder:
        # Whom a window finds depends on the window, and an audit's will be others.
        changes = {"imgsz": imgsz, "window": False}
        pose = self.pose.model_copy(update=changes if isinstance(self.pose, Yolo) else None)
        return load_finder(pose, self.hardware, user_cache())

    def find(
        self, source: Source, seen: Glance, size: int, advance: Callable[[float], object]
    ) -> None:
        """`advance` is told each further share of its `size` that has been read."""
        entry, video = self.entry(source), Video(source)
        wanted = frames_to_look_at(video.times).tolist()

        def frames() -> Iterator[tuple[int, np.ndarray]]:
            for frame in zip(wanted, video.only(wanted), strict=True):
                yield frame
                advance(size // len(wanted))

        found = looks(frames(), video.info, self.detector(seen), self._imgsz(seen))
        scene = cv2.imencode(".png", seen.view.small)[1].tobytes()
        with entry.write() as path, path.open("w") as file:
            print(json.dumps([seen.view.size, scene], default=_plain), file=file)
            for trail in trails(found, video.times):
                for walk in walks_in(trail, video.times):
                    print(json.dumps(asdict(walk), default=_plain), file=file)

    def found(self, source: Source) -> tuple[View, list[Walk]]:
        with Path(self.entry(source).path).open() as file:
            size, scene = json.loads(next(file))
            small = cv2.imdecode(np.frombuffer(base64.b64decode(scene), np.uint8), cv2.IMREAD_COLOR)
            walks = sorted(map(_walk, file), key=lambda walk: (walk.first_frame, walk.walker))
        return replace(View.of(np.asarray(small)), size=tuple(size)), walks


def _plain(value: bytes | np.ndarray) -> object:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value.tolist()


def _walk(line: str) -> Walk:
    own = json.loads(line)
    own["thumbnails"] = list(map(base64.b64decode, own["thumbnails"]))
    return Walk(**own | {"clothes": np.array(own["clothes"]), "walker": tuple(own["walker"])})
