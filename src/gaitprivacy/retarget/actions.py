"""Lets large, lasting departures from walking through: bending, reaching, carrying, falling.

Each part of the body is either the figure's own or follows the person, because a departure that
was let through in proportion would carry their posture with it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from gaitprivacy.retarget.cycle import UP, standing_pose
from gaitprivacy.retarget.observe import Seen, lasting, samples, smooth, steady
from gaitprivacy.skeleton import ANKLES, HEAD, HIPS, SHOULDERS

ELBOWS, WRISTS, KNEES, TOES = [7, 8], [9, 10], [13, 14], [17, 18]
RAISED = 0.065  # heights that a wrist stays above where the figure's hangs
SWING = 0.9  # seconds within which a swinging arm hangs down at least once
FULL_LENGTH = 0.85  # a bone that looks this long is taken to be seen from the side
ANGLE_NOISE = np.radians(5)


def act(
    figure: np.ndarray, usual: np.ndarray, seen: Seen, walking: np.ndarray, random: Generator
) -> np.ndarray:
    """The figure [N, 19], in heights from the floor, doing what the person does.

    `usual` [N, 19] is its pose without the swing of the limbs, and `walking` is [N] bool.
    """
    person = seen.points / seen.sizes[:, None]
    pose = standing_pose()

    def follow(upper: list[int], lower: list[int], flags: np.ndarray) -> np.ndarray:
        """[N, 2] the bones between two pairs of joints."""
        bones = person[:, lower] - person[:, upper]
        length = np.linalg.norm(pose[lower[0]] - pose[upper[0]])
        own = figure[:, lower] - figure[:, upper]
        return _mix(own, _copy(bones, length, walking, random), flags) if flags.any() else own

    whole = (seen.bent | seen.folded)[:, None]
    legs = (seen.folded | (seen.bent & ~walking))[:, None] & _mostly(seen.known[:, ANKLES])
    arms = (whole & ~walking[:, None] | _raised(person, usual, seen)) & _mostly(
        seen.known[:, WRISTS]
    )

    trunk = _spine(figure)
    if whole.any():
        length = pose[SHOULDERS[0], 2] - pose[HIPS[0], 2]
        trunk = _mix(trunk, _copy(_spine(person), length, walking, random), whole)
    chest = figure[:, HIPS].mean(1, keepdims=True) + trunk
    turn = np.exp(1j * np.angle(trunk / _spine(figure)))

    posed = figure.copy()
    top = HEAD + SHOULDERS
    posed[:, top] = chest + turn * (figure[:, top] - figure[:, SHOULDERS].mean(1, keepdims=True))
    for upper, lower, flags in (
        (SHOULDERS, ELBOWS, arms),
        (ELBOWS, WRISTS, arms),
        (HIPS, KNEES, legs),
        (KNEES, ANKLES, legs),
    ):
        posed[:, lower] = posed[:, upper] + follow(upper, lower, flags)
    posed[:, TOES] += posed[:, ANKLES] - figure[:, ANKLES]

    # Folded legs stay on the floor, and the body comes down to them.
    lifted = (posed[:, ANKLES] - figure[:, ANKLES]).mean(1)
    return posed - np.where(seen.folded.any(), smooth(seen.folded, 0.1) * lifted, 0)[:, None]


def _spine(points: np.ndarray) -> np.ndarray:
    """[N, 1] from the pelvis to the chest."""
    return (points[:, SHOULDERS] - points[:, HIPS]).mean(1, keepdims=True)


def _mostly(flags: np.ndarray) -> np.ndarray:
    return smooth(flags, 0.3) > 0.5


def _raised(person: np.ndarray, usual: np.ndarray, seen: Seen) -> np.ndarray:
    """[N, 2] whether each hand is held up for longer than a swing would."""
    rise = (usual[:, WRISTS] - usual[:, SHOULDERS]) - (person[:, WRISTS] - person[:, SHOULDERS])
    rise = np.where(seen.known[:, WRISTS] & seen.known[:, SHOULDERS], rise.imag, 0)
    width = min(samples(SWING), len(rise))
    held = np.quantile(sliding_window_view(rise, width, axis=0), 0.2, axis=2) > RAISED
    windows = sliding_window_view(np.pad(held, ((width - 1, width - 1), (0, 0))), width, axis=0)
    # No swing takes a hand up to the chest, so that counts however brief it is.
    return lasting(windows.any(2) | (rise > 3 * RAISED), 0.15)


def _copy(bones: np.ndarray, length: float, walking: np.ndarray, random: Generator) -> np.ndarray:
    """Bones [N, M] of the figure's length that point roughly as the person's do."""
    # While someone walks, anything quicker than a stride is their gait.
    bones = smooth(np.where(walking[:, None], steady(bones, 1.1), steady(bones, 0.3)), 0.06)
    lengths = length * abs(UP) * np.minimum(abs(bones) / (FULL_LENGTH * length), 1)
    return lengths * np.exp(1j * (np.angle(bones) + random.normal(0, ANGLE_NOISE, bones.shape[1])))


def _mix(own: np.ndarray, other: np.ndarray, flags: np.ndarray) -> np.ndarray:
    return own + smooth(flags, 0.1) * (other - own)
