"""Uncut recordings of simulated people who cross one room, several at a time."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from gaitprivacy.cli.main import app
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.headers import read_metadata
from gaitprivacy.core.installation import EXAMPLE_POSE_MODEL
from gaitprivacy.core.skeleton import HIPS
from gaitprivacy.data.video.writer import write_video
from gaitprivacy.simulate.walk import FilmedWalk, add_sensor_noise, simulate_walk
from gaitprivacy.study.settings.cohort import Cohort

FPS = 10


class Crossing(NamedTuple):
    person: int
    first_frame: int
    walk: FilmedWalk


def crossing(person, seconds, scene="nm-01", heading=90, lane=0.0):
    """It starts that far into the recording, `lane` metres behind the room's middle."""
    walk = simulate_walk(Cohort(fps=FPS), person, scene, heading)
    walk = replace(walk, motion=walk.motion.placed(0, 0, lane))
    return Crossing(person, round(seconds * FPS), walk)


def record(path, crossings, empty_seconds=1):
    """The room is empty for a while after the last walk."""
    count = max(own.first_frame + len(own.walk.joints) for own in crossings) + empty_seconds * FPS
    far_first = sorted(crossings, key=lambda own: -own.walk.motion.joints[..., 1].mean())

    def images(rng):
        for frame in range(count):
            image = crossings[0].walk.background
            for _, first, walk in far_first:
                if 0 <= frame - first < len(walk.joints):
                    walk.draw(image, frame - first)
            yield add_sensor_noise(image, rng)

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_video(Path(path), images(np.random.default_rng(0)), np.arange(count) / FPS)
    return crossings


def pointed_at(row, crossings):
    """The crossing whose hips are nearest to a sheet's `walker`."""
    place = np.array(row["walker"].split(), float)

    def distance(own):
        frame = int(row["walker_frame"]) - own.first_frame
        if not 0 <= frame < len(own.walk.joints):
            return np.inf
        return np.linalg.norm(own.walk.joints[frame, HIPS].mean(0) - place)

    nearest = min(crossings, key=distance)
    assert distance(nearest) < 15
    return nearest


def example_pose(folder):
    """The settings of the example's model, without the mark that keeps it from recordings."""
    metadata = read_metadata(EXAMPLE_POSE_MODEL)
    del metadata["trained_on"]
    save_file(load_file(EXAMPLE_POSE_MODEL), path := Path(folder, "pose.safetensors"), metadata)
    return {"weights": str(path.absolute()), "imgsz": 320}


def command(*arguments, status=0):
    """Runs it in this process, where the libraries are loaded already. Returns what it said."""
    os.umask(mask := os.umask(0))
    try:
        done = CliRunner().invoke(app, list(map(str, arguments)))
    finally:
        os.umask(mask)
    if not isinstance(done.exception, AuditError | SystemExit | None):
        raise done.exception
    assert done.exit_code == status, (done.output, done.exception)
    return done.output + str(done.exception or "")
