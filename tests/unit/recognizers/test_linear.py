"""The linear recognizer: its measurements, degenerate input, and people it has not seen."""

import numpy as np
import pytest

from gaitprivacy.core import layout
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.core.skeleton import MIRROR
from gaitprivacy.data.walks import Walk
from gaitprivacy.nn import matching
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.recognizers.metric import LONGEST, cut
from gaitprivacy.recognizers.pose.linear import measure
from gaitprivacy.simulate.walk import simulate_walk
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.recognizers import Linear
from helpers.walks import as_walk

HEIGHT = 100  # pixels from ankles to shoulders
PEOPLE, HEADINGS = 12, (0, 54, 90, 144, 180)


def puppet(cadence=1.8, speed=1.0, fps=25, seconds=3.0):
    """Stiff limbs that swing like pendulums, seen from the side. Speed is in heights a second."""
    times = np.arange(round(seconds * fps)) / fps
    angle = 0.4 * np.sin(np.pi * cadence * times)
    swing = np.c_[np.sin(angle), np.cos(angle)]
    points = np.zeros((len(times), 17, 2))
    points[:, :5] = [(6, -55), (4, -57), (4, -57), (0, -55), (0, -55)]
    points[:, 5:7] = 0, -40
    for joint, length in (13, 30), (15, 60):
        points[:, joint], points[:, joint + 1] = length * swing, length * swing * (-1, 1)
    points[:, 7:11] = points[:, [14, 13, 16, 15]] * 0.6 + (0, -40)
    points[..., 0] += speed * HEIGHT * times[:, None]
    return as_walk(points, times)


def simulated(people, scenes):
    """Walks with a pixel of noise, and their people and scenes."""
    rng, cohort = np.random.default_rng(0), Cohort(frames=60)
    keys = [(p, s, heading) for p in people for s in scenes for heading in HEADINGS]
    times = np.arange(cohort.frames) / cohort.fps
    walks = [as_walk(rng.normal(simulate_walk(cohort, *key).joints), times) for key in keys]
    return walks, np.array([key[0] for key in keys]), np.array([key[1] for key in keys])


def trained(folder, walks, people, scenes):
    """A function from walks to their embeddings."""
    folder.mkdir(exist_ok=True)
    labels, numbers = (np.unique(names, return_inverse=True)[1] for names in (people, scenes))
    invoke(Linear()).train(TrainingSet(walks, labels, numbers, 0, str(folder)), Hardware())
    return lambda walks: invoke(Linear()).embedder(walks, Hardware())(
        layout.checkpoint(str(folder), 0)
    )


@pytest.fixture(scope="module")
def embed(tmp_path_factory):
    data = simulated(range(100, 108), ("nm-01", "ob-02", "cl-01"))
    return trained(tmp_path_factory.mktemp("linear"), *data)


def degenerate_walks():
    rng, walk = np.random.default_rng(0), puppet()
    points, times = walk.joints[..., :2], walk.times
    return [
        as_walk(points[:5], times[:5]),
        as_walk(points[:5], 10.0 * np.arange(5)),
        as_walk(points, np.zeros_like(times)),
        as_walk(points[[0] * len(times)], times),
        as_walk(np.zeros_like(points), times),
        as_walk(rng.normal(0, 1e30, points.shape), times),
        as_walk(np.where(rng.random(points.shape) < 0.1, np.nan, points), times),
        as_walk(np.where(rng.random(points.shape) < 0.1, np.inf, points), times),
        puppet(fps=1, seconds=20),
    ]


@pytest.mark.parametrize("fps", [10, 25, 60])
@pytest.mark.parametrize(("cadence", "speed"), [(1.1, 0.5), (1.8, 1.0), (2.7, 1.8)])
def test_cadence_speed_stride_and_height_are_measured_despite_missing_frames(cadence, speed, fps):
    walk = puppet(cadence, speed, fps)
    kept = np.random.default_rng(0).random(len(walk.times)) > 0.25
    measured = np.exp(measure(Walk(walk.joints[kept], walk.times[kept]))[0][:4])
    expected = cadence, speed + 0.1, (speed + 0.1) / cadence, HEIGHT
    assert measured == pytest.approx(expected, rel=0.03)


def test_a_mirrored_walk_is_the_same_walk(embed):
    walk = simulated([0], ["nm-01"])[0][1]
    first, second = embed([walk, Walk(walk.joints[:, MIRROR] * (-1, 1, 1), walk.times + 7)])
    assert first == pytest.approx(second, abs=1e-6)


def test_swapped_sides_change_no_feature():
    walk = puppet()
    swapped = np.random.default_rng(0).random((len(walk.times), 1, 1)) < 0.5
    confused = Walk(np.where(swapped, walk.joints[:, MIRROR], walk.joints), walk.times)
    first, second = measure(walk)[0], measure(confused)[0]
    assert first == pytest.approx(second, abs=0.02)


def test_long_walks_are_cut_and_no_piece_spans_a_gap():
    walk = puppet(seconds=60)
    times = walk.times + 2 * (walk.times > 30)
    pieces = cut(Walk(walk.joints, times))
    assert np.array_equal(np.concatenate([piece.times for piece in pieces]), times)
    assert all(np.ptp(piece.times) <= LONGEST for piece in pieces)
    assert all(np.diff(piece.times).max() < 0.05 for piece in pieces)


def test_walking_there_and_back_for_minutes_matches_a_short_walk(embed):
    there = puppet(seconds=60)
    joints = np.r_[there.joints, there.joints[:, MIRROR] * (-1, 1, 1)]
    long = Walk(joints, np.r_[there.times, there.times + 62])
    gallery = embed([puppet(cadence=1.5), puppet(), puppet(speed=1.3)])
    assert matching.distances(embed([long]), gallery).argmin() == 1


@pytest.mark.filterwarnings("error")
def test_degenerate_walks_have_unit_embeddings(embed):
    assert np.linalg.norm(embed(degenerate_walks()), axis=1) == pytest.approx(1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("walk", degenerate_walks())
def test_two_people_with_one_identical_degenerate_walk_can_be_trained_on(walk, tmp_path):
    embed = trained(tmp_path, [walk, walk], [0, 1], [0, 0])
    assert np.isfinite(embed([walk, puppet()])).all()


def test_training_is_deterministic(tmp_path):
    data = simulated(range(2), ["nm-01"])
    first, second = (trained(tmp_path / name, *data)(data[0]) for name in "ab")
    assert np.array_equal(first, second)


def test_unseen_people_are_recognized_in_other_scenes(embed):
    walks, people, scenes = simulated(range(PEOPLE), ("nm-01", "ob-02", "cl-01"))
    embeddings, enrolled = embed(walks), scenes == "nm-01"
    gallery = matching.templates(embeddings[enrolled], people[enrolled], unit=True)
    nearest = matching.distances(embeddings[~enrolled], gallery).argmin(1)
    assert (people[enrolled][nearest] == people[~enrolled]).mean() > 0.9
