"""Anonymizes a batch of recordings with one method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gaitprivacy import layout
from gaitprivacy.anonymize.footage import Footage
from gaitprivacy.clips import ORIGINAL
from gaitprivacy.formats.masks import read_masks
from gaitprivacy.formats.poses import read_poses
from gaitprivacy.people import Person, find_people
from gaitprivacy.progress import stale_clips
from gaitprivacy.video.reader import Video
from gaitprivacy.video.writer import write_video

if TYPE_CHECKING:
    from gaitprivacy.hardware import Hardware
    from gaitprivacy.tasks import AnonymizeTask


def run(task: AnonymizeTask, hardware: Hardware) -> None:
    for clip, output in stale_clips(task.work, task.name):
        video = Video(task.originals.source(clip))
        people: list[list[Person]] = [[] for _ in video.times]
        if task.anonymizer.covers != "none":
            poses = read_poses(layout.poses(ORIGINAL, clip))
            people = find_people(poses, read_masks(layout.masks(clip)))
        with output.write() as path:
            write_video(path, task.anonymizer.anonymize(Footage(video, people)), video.times)
