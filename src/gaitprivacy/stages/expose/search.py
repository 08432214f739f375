"""Looks for the people whom the anonymizer's detectors would miss.

Once a second, a frame is searched in many views and down to a low score. Whoever a close look
confirms is followed through that second. What travels through the scene is added.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.finds import Find, Kind
from gaitprivacy.data.formats.masks import Mask
from gaitprivacy.data.tracking import overlap
from gaitprivacy.data.video.reader import Video, frame_interval
from gaitprivacy.stages.expose.cast import Detected, as_person
from gaitprivacy.stages.expose.drift import drifters
from gaitprivacy.stages.expose.movers import Shot, first_shot, half_hidden, movers
from gaitprivacy.stages.expose.patches import outlines
from gaitprivacy.stages.expose.recurrence import SAME_PERSON, follow
from gaitprivacy.stages.expose.views import HeadFinder, Looker
from gaitprivacy.study.settings.detectors import Detector, Detr, MaskModel
from gaitprivacy.vision.heads import has_head
from gaitprivacy.vision.people import Person, boxes_of
from gaitprivacy.vision.regions import window

Images = list[np.ndarray]

CHUNK_PIXELS = 100_000_000
MOVING = 0.5  # the share of someone's pixels
LIKELY = 0.55  # the least score in a release
LIKELY_IN_A_CROWD = 0.3  # the score that counts there even if a close look finds nobody
MIN_FRAMES = 5  # of a shot, for its motion to tell anything


class Searcher:
    def __init__(
        self, pose: Detector | None, models: Iterable[Detector], hardware: Hardware, engines: Path
    ) -> None:
        """If none of the `models` is a network, only motion is left to go by. The `pose` model
        tells which end of a lying person is their head."""
        networks = (own for own in models if isinstance(own, MaskModel | Detr))
        self.lookers = [Looker(own, hardware, engines) for own in networks]
        self.head = pose and HeadFinder(pose, hardware, engines)

    def __call__(self, video: Video, known: Detected, is_original: bool = True) -> list[Find]:
        """Everyone who is not among the `known` people of their frame.

        Whoever shows in a release is in its original too, so a release needs fewer views. They
        are of other frames, where someone may have stepped out from behind another.
        """
        found = []
        colours = enumerate(video.only(range(len(video))))  # only key frames are kept
        for frames, greys, camera in _chunks(video):
            people = [list(known[frame]) for frame in frames]
            has_motion = is_original and len(frames) >= MIN_FRAMES
            shot = Shot(greys, camera, video.times[frames]) if has_motion else None
            key, own = len(frames) // 2 if is_original else 0, list[Find]()
            if self.lookers:
                image = next(image for frame, image in colours if frame == frames[key])
                own += self._seen(image, key, greys, people, shot, is_original)
            own += _moving(shot, greys, people) if shot else []
            for find in sorted(own, key=lambda find: find.mask.frame):
                found.append(find._replace(mask=replace(find.mask, frame=frames[find.mask.frame])))
        return found

    def _seen(
        self,
        image: np.ndarray,
        key: int,
        greys: Images,
        people: list[list[Person]],
        shot: Shot | None,
        is_original: bool,
    ) -> Iterator[Find]:
        """`image` is the `key` frame in colour."""
        followed = list[Person]()
        stark = shot.stark(key) if shot and not shot.travels else None
        unconfirmed = []
        for looker in self.lookers:
            for candidate in looker.candidates(image, is_original):
                # In a release, a close look takes many a smudge for a person.
                is_smudge = not is_original and candidate.mask.score < LIKELY
                if is_smudge or _is_among(candidate.mask, followed):
                    continue
                if candidate.angle and _is_group(candidate.mask, people[key], greys[key].shape):
                    continue
                is_sure = _is_among(candidate.mask, people[key])
                if shot and stark is not None and not candidate.angle:  # a post does not move
                    is_sure |= shot.share(candidate.mask, stark) >= MOVING
                mask = candidate.mask if is_sure else looker.confirmed(image, candidate)
                if not mask:
                    unconfirmed += [] if candidate.angle else [candidate.mask]
                elif not _is_among(mask, followed):
                    followed.append(as_person(mask))
                    left, top, right, bottom = mask.box
                    kind: Kind = "turned" if candidate.angle else "upright"
                    may_lie = candidate.angle or right - left > bottom - top
                    head = self.head(image, mask) if self.head and may_lie else None
                    masks = follow(mask, greys, key, people)
                    yield from _added((Find(own, kind, head) for own in masks), people)
        for mask in unconfirmed if is_original else ():
            # In a crowd, a close look finds only the one in front.
            is_likely = mask.score >= LIKELY_IN_A_CROWD and _is_among(mask, followed, 0.02)
            if is_likely and not _is_among(mask, people[key]):
                yield from _added(
                    (Find(own, "unsure") for own in follow(mask, greys, key, people)), people
                )


def _moving(shot: Shot, greys: Images, people: list[list[Person]]) -> Iterator[Find]:
    if not shot.travels:
        yield from _added(movers(shot, people), people)
    for key in (len(greys) // 4, len(greys) * 3 // 4):
        for mask, kind, _ in drifters(shot, key, people[key]):
            yield from _added((Find(own, kind) for own in follow(mask, greys, key, people)), people)
    if not shot.travels:
        yield from half_hidden(shot, people)


def _added(finds: Iterable[Find], people: list[list[Person]]) -> Iterator[Find]:
    """Those who are not yet among the `people` of their frame, or not with their head."""
    for find in finds:
        known = people[find.mask.frame]
        if not _is_among(find.mask, list(filter(has_head, known)) if find.head else known):
            known.append(as_person(find.mask, find.head))
            yield find


def _chunks(video: Video) -> Iterator[tuple[range, Images, list[np.ndarray]]]:
    """About a second of one shot: its frames' numbers and greys, and the camera's way."""
    width, height = video.info.size
    length = int(max(min(1 / frame_interval(video.times), CHUNK_PIXELS / (width * height)), 10))
    first, most = 0, length * 3 // 2  # so that no short rest is left
    stream = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in video)
    greys: Images = []
    while greys := greys + list(islice(stream, most - len(greys))):
        camera = first_shot(greys)
        count = length if len(camera) == most else len(camera)
        yield range(first, first + count), greys[:count], camera[:count]
        first, greys = first + count, greys[count:]


def _is_among(mask: Mask, people: list[Person], least: float = SAME_PERSON) -> bool:
    return bool((overlap(np.array([mask.box], float), boxes_of(people)) >= least).any())


def _is_group(mask: Mask, people: list[Person], shape: tuple[int, ...]) -> bool:
    """Turned on their side, several people who walk together look like one."""
    members = [own for own in people if _is_among(mask, [own], 0.1)]
    theirs = outlines(members, *window(np.array(mask.box), 0, shape))[mask.pixels() > 0]
    return len(members) > 1 and theirs.sum() > theirs.size / 2
