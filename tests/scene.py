"""A simulated walk as a folder of frames, whose true pixels are known."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import TypeAdapter

from gaitprivacy.anonymize.footage import Footage
from gaitprivacy.anonymize.registry import AnyAnonymizer
from gaitprivacy.people import find_people
from gaitprivacy.simulate.settings import Cohort
from gaitprivacy.simulate.stage import film, true_poses
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.video.reader import Video
from gaitprivacy.video.source import Source

FRAMES = 40


class Scene:
    def __init__(self, folder):
        self.walk, self.masks = simulate_walk(Cohort(frames=FRAMES), 0, "nm-01", 90), []
        self.images = np.array(list(film(self.walk, self.masks)))
        self.true = np.array([mask for _, mask in self.walk.frames()])
        for frame, image in enumerate(self.images):
            cv2.imwrite(str(folder / f"{frame}.png"), image)
        self.video = Video(Source(str(folder)))
        self.poses = true_poses(self.walk, self.masks, self.video.info)

    def people(self, no_pose=(), no_mask=()):
        kept = ~np.isin(self.poses.frame, no_pose)
        columns = ("frame", "track", "walker", "box", "score", "joints")
        poses = replace(self.poses, **{name: getattr(self.poses, name)[kept] for name in columns})
        return find_people(poses, [mask for mask in self.masks if mask.frame not in no_mask])

    def anonymized(self, people=None, **settings):
        method = TypeAdapter(AnyAnonymizer).validate_python(settings)
        return np.array(list(method.anonymize(Footage(self.video, people or self.people()))))
