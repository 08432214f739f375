"""Simulated people who walk and act before a CCTV camera, as a pose model would report them."""

from dataclasses import replace

import numpy as np

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.retarget.describe import describe
from gaitprivacy.core.skeleton import ANKLES, ELBOWS, HIPS, KNEES, MIRROR, SHOULDERS, WRISTS
from gaitprivacy.core.source import Camera
from gaitprivacy.data.formats.poses import Poses
from gaitprivacy.data.video.reader import VideoInfo
from gaitprivacy.simulate.body import draw_build, draw_manner
from gaitprivacy.simulate.gait import walk_straight
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.site import fit_site, samples_of
from gaitprivacy.vision.tracks import tracks_in

FPS, SIZE = 30, (1280, 720)
LENS = {"width": 1280, "height": 720, "fx": 610, "fy": 610, "cx": 640, "cy": 360}
CAMERA = Camera(**LENS, distortion=(0, 0, 0, 0), elevation=2.8, tilt=20)
SITE, SETUP = fit_site(samples_of([]), 0, SIZE, CAMERA), Setup(camera=CAMERA)


def walking(person, take=0, metres=4, load="nothing", **manner):
    """[T, 17, 3] from door to door along y, so that T depends on the person's speed."""
    own, rng = np.random.default_rng(person), np.random.default_rng([person, take])
    build, usual = draw_build(own, 1), draw_manner(own, rng, 1)
    times = np.arange(-metres * FPS, metres * FPS) / FPS
    joints = walk_straight(build, replace(usual, **manner), load, times, rng).joints
    return joints[abs(joints[:, HIPS, 1].mean(1)) <= metres / 2]


def acting(action, person, start=1.0, end=3.0, seconds=4.5):
    """[T, 17, 3] of someone who stands, and from `start` to `end` does something. A fall lasts."""
    times, rng = np.arange(seconds * FPS) / FPS, np.random.default_rng(person)
    build, manner = draw_build(rng, 1), draw_manner(rng, rng, 1)
    still = replace(manner, stride=0.01, foot_lift=0, arm_swing=0, elbow_swing=0)
    pose = np.median(walk_straight(build, still, "nothing", times, rng).joints, axis=0)
    joints = np.tile(pose, (len(times), 1, 1))

    def ramp(begin):
        return (1 - np.cos(np.pi * np.clip((times - begin) / 0.7, 0, 1))) / 2

    def pitch(moving, pivot, degrees):
        offsets = joints[:, moving] - (centre := joints[:, pivot].mean(1, keepdims=True))
        turned = (offsets[..., 1] + 1j * offsets[..., 2]) * np.exp(-1j * np.radians(degrees))[
            :, None
        ]
        joints[:, moving] = centre + np.dstack([offsets[..., 0], turned.real, turned.imag])

    share = ramp(start) - ramp(end)
    if action == "bend":
        pitch(slice(0, 11), HIPS, 80 * share)
        pitch(ELBOWS + WRISTS, SHOULDERS, -80 * share)
    elif action == "sit":
        pitch(slice(0, 13), KNEES, -75 * share)
        pitch(slice(0, 11), HIPS, 75 * share)
    elif action == "reach":
        pitch([8, 10], [6], -120 * share)
    elif action in ("fall", "fall back"):
        pitch(slice(0, 17), ANKLES, (86 if action == "fall" else -86) * ramp(start))
    return joints


def places_of(joints, heading=90, at=5j):
    return at + (joints[..., 1] - 1j * joints[..., 0]) * np.exp(1j * np.radians(90 - heading))


def filmed(joints, heading=90, at=5j, noise=0.0, floor=SITE.floor):
    """`noise` is in body heights, and comes with swapped sides now and then."""
    pixels = floor.pixels(places_of(joints, heading, at), joints[..., 2])
    found = np.dstack([pixels.real, pixels.imag, np.full(pixels.shape, 0.8)])
    if noise:
        rng = np.random.default_rng(len(joints) + int(heading))
        found[..., :2] += rng.normal(0, noise * np.ptp(pixels.imag[0]), (*pixels.shape, 2))
        found = np.where(rng.random((len(found), 1, 1)) < 0.08, found[:, MIRROR], found)
    count, video = len(found), VideoInfo(*SIZE, np.arange(len(found)) / FPS)
    box = np.hstack([found[..., :2].min(1), found[..., :2].max(1)])
    ones = np.ones(count)
    return Poses(np.arange(count), np.zeros(count, int), ones > 0, box, 0.9 * ones, found, video)


def described(poses, site=SITE, setup=SETUP, recut=False, **settings):
    tracks = tracks_in(poses)
    return describe(Retarget(**settings), tracks, poses.video.times, site, setup, recut)[0]
