"""Releases poses that are made from the description, as is every other field of their file."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.retarget.cycle import common_gait
from gaitprivacy.anonymizers.retarget.describe import describe
from gaitprivacy.anonymizers.retarget.description import Description
from gaitprivacy.anonymizers.retarget.motion import Motion
from gaitprivacy.anonymizers.retarget.survey import site_of
from gaitprivacy.core.skeleton import ANKLES, HIPS
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.data.walks import Walk
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.floor import STATURE
from gaitprivacy.vision.tracks import Track, tracks_in

MIN_SIGHTINGS = 3  # fewer of a bystander are taken for a mistake


def release(settings: Retarget, poses: Poses, setup: Setup) -> Poses:
    tracks = {
        number: track
        for number, track in tracks_in(poses).items()
        if number < 0 or len(track.times) >= MIN_SIGHTINGS
    }
    site = site_of(setup, poses.video, list(tracks.values()))
    description, numbers = describe(settings, tracks, poses.video.times, site, setup, True)
    drawn = poses_of(description, numbers.index(-1) if -1 in numbers else None)
    video = replace(drawn.video, is_sized=poses.video.is_sized)
    return replace(drawn, video=video, extractor=poses.extractor)


def poses_of(description: Description, walker: int | None) -> Poses:
    """`walker` is the number of a visit."""
    times, parts = description.times, [(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 17)))]
    for number, visit in enumerate(description.visits):
        frames = np.arange(*visit.frames(times))
        body = Motion(visit, description.gaits.get(visit.gait, common_gait())).at(times[frames])
        pixels = description.floor.pixels(body.places, body.heights)[:, :17]
        parts.append((frames, np.full(len(frames), number), pixels))
    frame, track, pixels = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(frame, kind="stable")
    frame, track, pixels = frame[order], track[order], pixels[order]
    joints = np.dstack([pixels.real, pixels.imag, np.ones(pixels.shape)]).astype(np.float32)
    box = np.hstack([joints[..., :2].min(1), joints[..., :2].max(1)])
    video = VideoInfo(*description.picture, times, is_recut=True)
    return Poses(frame, track, track == walker, box, np.ones(len(frame)), joints, video)


def move(settings: Retarget, walk: Walk, random: Generator, setup: Setup) -> Walk:
    """For a `strength` below 1: the walk, moved that share of the way to the figure's."""
    points = walk.joints[..., :2]
    boxes = np.hstack([np.fmin.reduce(points, 1), np.fmax.reduce(points, 1)])
    found = np.isfinite(boxes).all(1)
    if settings.strength == 0 or not found.any():
        return walk
    track = Track.of(walk.times[found], boxes[found], walk.joints[found], walk.picture)
    video = VideoInfo(int(walk.picture[0]), int(walk.picture[1]), walk.times)
    site = site_of(setup, video, [track])
    description, _ = describe(settings, {0: track}, track.times, site, setup, False)
    [visit] = description.visits
    body = Motion(visit, description.gaits.get(visit.gait, common_gait())).at(walk.times)
    pixels = site.floor.pixels(body.places, body.heights)
    depths = site.floor.depths(body.places, body.heights)[:, :17]

    figure = np.dstack([pixels.real, pixels.imag, np.ones(pixels.shape)])
    joints = walk.joints + settings.strength * (figure[:, :17] - walk.joints)
    heights = site.floor.fy * STATURE / depths[:, HIPS].mean(1)
    return replace(
        walk,
        joints=joints,
        heights=walk.heights + settings.strength * (heights - walk.heights),
        depth=depths,
        toes=(figure[:, 17:] + (joints - figure[:, :17])[:, ANKLES])[..., :2],
    )
