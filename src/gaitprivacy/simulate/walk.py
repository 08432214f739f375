"""One filmed walk of one simulated person."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from gaitprivacy.core.skeleton import HIPS
from gaitprivacy.simulate.body import Build, Manner, draw_build, draw_look, draw_manner
from gaitprivacy.simulate.camera import ELEVATION, Camera, draw_room, fit_camera
from gaitprivacy.simulate.gait import MAX_SPEED, Carrying, Motion, stride_length, walk_straight
from gaitprivacy.study.settings.cohort import SCENES, Cohort
from gaitprivacy.vision.solid import FAINT, Look, draw_shadow, draw_solid

# Each has a random stream of its own, so that none depends on what else is drawn.
_BUILD, _MANNER, _LOOK, _WALK, _ROOM, _SENSOR = range(6)
DOORS = 4.0  # metres between the start and the end of a walk
_COMPLEX = np.array([1, 1j])
_NOISE = 1.5  # grey levels
_NOISE_SHIFTS = 1 << 16


@dataclass(frozen=True)
class Scene:
    """What one of the study's scenes changes."""

    carrying: Carrying = "nothing"
    jacket: bool = False
    cluttered: bool = False

    def adapt(self, manner: Manner) -> Manner:
        """A heavy load shortens and widens the steps, and the walker leans back against it."""
        if self.carrying != "heavy":
            return manner
        return replace(
            manner,
            stride=0.94 * manner.stride,
            step_width=manner.step_width + 0.015,
            lean=manner.lean - 0.05,
            twist=0.5 * manner.twist,
        )


CONDITIONS = {
    "nm-01": Scene(),
    "nm-02": Scene(),
    "ob-01": Scene(carrying="light"),
    "ob-02": Scene(carrying="heavy"),
    "cl-01": Scene(jacket=True),
    "ch-01": Scene(cluttered=True),
}


@dataclass(frozen=True, eq=False)
class FilmedWalk:
    """A walk and its ground truth. Nothing is drawn until it is asked for."""

    camera: Camera
    motion: Motion
    build: Build
    look: Look
    cluttered: bool
    room_seed: int
    noise_seed: int

    @cached_property
    def joints(self) -> np.ndarray:
        """[T, 17, 2] true positions in pixels."""
        return self.camera.project(self.motion.joints)

    @cached_property
    def heights(self) -> np.ndarray:
        """[T] the stature in pixels, as it would be without the camera's foreshortening."""
        pelvis = self.motion.joints[:, HIPS].mean(axis=1)
        return self.build.stature * self.camera.pixels_per_metre(pelvis)

    @property
    def background(self) -> np.ndarray:
        """[H, W, 3] BGR uint8: the empty scene, without sensor noise."""
        return _room(self.camera, self.cluttered, self.room_seed).copy()

    def frames(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each image, [H, W, 3] BGR uint8, with its true mask, [H, W] bool.

        The mask holds the person and what they carry, but not their shadow.
        """
        rng = np.random.default_rng(self.noise_seed)
        for frame in range(len(self.joints)):
            image = self.background
            mask = self.draw(image, frame)
            yield add_sensor_noise(image, rng), mask

    def draw(self, image: np.ndarray, frame: int, shadow: float = FAINT) -> np.ndarray:
        """Draws the walker and their shadow in place, and returns their mask."""
        motion, height = self.motion, self.heights[frame]
        metres = np.vstack([motion.joints[frame], motion.toes[frame], motion.load[frame]])
        draw_shadow(image, metres[:, :2] @ _COMPLEX, metres[:, 2], self._floor_pixels, shadow)
        ranges = np.linalg.norm(metres - (0, 0, ELEVATION), axis=1)
        depths = (ranges - ranges[0]) * height / self.build.stature
        points, box = np.split(np.column_stack([self.camera.project(metres), depths]), [19])
        mask = np.zeros(image.shape[:2], bool)
        draw_solid(image, points, height, self.look, box if len(box) else None, mask)
        return mask

    def _floor_pixels(self, places: np.ndarray) -> np.ndarray:
        return (
            self.camera.project(np.dstack([places.real, places.imag, 0 * places.real])) @ _COMPLEX
        )


def simulate_walk(cohort: Cohort, person: int, scene: str, heading: int) -> FilmedWalk:
    """The same walk whichever other people, scenes and headings the cohort has.

    `person` is any number from 0 up, and `heading` is in degrees, as in `Cohort.headings`.
    """
    if scene not in CONDITIONS:
        raise ValueError(f"unknown scene {scene!r}; choose from {', '.join(SCENES)}")
    conditions, seed, individuality = CONDITIONS[scene], cohort.seed, cohort.individuality
    clip = (person, SCENES.index(scene), heading % 360)
    rng = _stream(seed, _WALK, *clip)
    build = draw_build(_stream(seed, _BUILD, person), individuality)
    manner = conditions.adapt(draw_manner(_stream(seed, _MANNER, person), rng, individuality))

    speed = stride_length(build, manner) * manner.cadence
    frames = cohort.frames or int(DOORS / speed * cohort.fps) + 1
    times = (np.arange(frames) - (frames - 1) / 2) / cohort.fps
    longest = MAX_SPEED * frames / cohort.fps if cohort.frames else DOORS
    camera = fit_camera(cohort.width, cohort.height, longest)
    # No one follows the marked line exactly.
    veer, x, y = rng.uniform(-1, 1, 3) * (2, 0.1, 0.05)
    motion = walk_straight(build, manner, conditions.carrying, times, rng)
    return FilmedWalk(
        camera=camera,
        motion=motion.placed(heading + veer, x, camera.distance + y),
        build=build,
        look=draw_look(_stream(seed, _LOOK, person), individuality, build, conditions.jacket),
        cluttered=conditions.cluttered,
        room_seed=seed,
        noise_seed=int(_stream(seed, _SENSOR, *clip).integers(1 << 62)),
    )


def add_sensor_noise(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A noisy copy. A shifted piece of stored noise is many times faster than fresh noise."""
    start = rng.integers(_NOISE_SHIFTS)
    noise = _noise(image.size)[start : start + image.size].reshape(image.shape)
    return cv2.addWeighted(image, 1, noise, 1, -128)


def _stream(seed: int, *key: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


@lru_cache(maxsize=4)
def _room(camera: Camera, cluttered: bool, seed: int) -> np.ndarray:
    return draw_room(camera, cluttered, _stream(seed, _ROOM))


@lru_cache(maxsize=2)
def _noise(size: int) -> np.ndarray:
    noise = np.random.default_rng(0).normal(128, _NOISE, size + _NOISE_SHIFTS)
    return np.rint(noise).astype(np.uint8)
