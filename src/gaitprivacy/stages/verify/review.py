"""The page on which a person looks at each finding. It holds pictures of people."""

import base64
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from gaitprivacy.data.formats.exposure import Finding
from gaitprivacy.data.video.reader import Video
from gaitprivacy.stages.expose.placement import Placement, resized
from gaitprivacy.stages.verify.spans import Span, clock, spans
from gaitprivacy.vision.regions import window

MOMENTS = 3  # that are shown of each finding
PICTURE = 170  # pixels high
MAX_ILLUSTRATED = 200  # findings of one video
RED = (40, 40, 230)


class Entry(NamedTuple):
    video: str
    finding: Finding
    span: Span | None = None  # None if the whole file is unjudged
    pictures: tuple[tuple[str, str, str], ...] = ()  # a time, the original and the release

    def __str__(self) -> str:
        kind = "Exposed" if self.finding.is_exposed else "Unjudged"
        return f"{kind}: {self.video}, {self.span or 'all of it'}: {self.finding.reason}"


def severity(finding: Finding) -> tuple[bool, int]:
    """Larger is worse: exposed before unjudged, and then more pixels for longer."""
    sides = (max(right - left, bottom - top) for left, top, right, bottom in finding.boxes)
    return finding.is_exposed, sum(sides)


def illustrate(
    name: str, findings: list[Finding], original: Video, release: Video, placement: Placement
) -> list[Entry]:
    findings = sorted(findings, key=severity, reverse=True)
    moments = [
        sorted(set(np.linspace(0, len(own.frames) - 1, MOMENTS).astype(int).tolist()))
        for own in findings[:MAX_ILLUSTRATED]
    ]
    shown = [(own, i) for own, indices in zip(findings, moments, strict=False) for i in indices]
    boxes = [np.array(own.boxes[i], float) for own, i in shown]
    after = _pictures(release, [own.frames[i] for own, i in shown], boxes)
    boxes = [placement.to_original(box) for box in boxes]
    before = _pictures(original, [own.originals[i] for own, i in shown], boxes)
    pictures, times = defaultdict(list), release.times + release.info.start
    for (own, i), *pair in zip(shown, before, after, strict=True):
        pictures[own.id].append((clock(times[own.frames[i]]), pair[0], pair[1]))
    return [
        Entry(name, own, spans(own.frames, times, np.inf)[0], tuple(pictures[own.id]))
        for own in findings
    ]


def review_page(**facts: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template("review.html").render(**facts)


def _pictures(video: Video, frames: list[int], boxes: list[np.ndarray]) -> list[str]:
    """Each box with its surroundings, as a data address."""
    rows, pictures = defaultdict(list), [""] * len(frames)
    for row, frame in enumerate(frames):
        rows[frame].append(row)
    for frame, image in zip(range(max(frames, default=-1) + 1), video, strict=False):
        for row in rows.get(frame, ()):
            box = boxes[row]
            area = window(box, 0.25 * (box[2:] - box[:2]).max() + 8, image.shape)
            patch = image[area] if image[area].size else np.zeros((1, 1, 3), np.uint8)
            scale = min(PICTURE / len(patch), 2 * PICTURE / patch.shape[1])
            patch = resized(
                patch, (round(scale * patch.shape[1]) or 1, round(scale * len(patch)) or 1)
            )
            corners = (scale * (box.reshape(2, 2) - [area[1].start, area[0].start])).astype(int)
            cv2.rectangle(patch, corners[0].tolist(), corners[1].tolist(), RED)
            data = cv2.imencode(".jpg", patch, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
            pictures[row] = f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    return pictures
