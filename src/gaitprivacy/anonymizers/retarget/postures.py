"""The figure's postures, which are both what it is drawn in and what people are compared with.

A posture is seven angles in degrees. Shanks, thighs and trunk lean forwards by the first three. The
others lift the left upper arm and forearm, and the right ones, forwards from hanging.
"""

import numpy as np

from gaitprivacy.anonymizers.retarget.cycle import TOES, standing_pose
from gaitprivacy.core.skeleton import ANKLES, ELBOWS, HEAD, HIPS, KNEES, SHOULDERS, WRISTS

ANGLES = {
    "stand": (0, 0, 0, 0, 0, 0, 0),
    "sit": (3, -86, 3, 12, 52, 12, 52),
    "bend": (32, -66, 68, 12, 8, 12, 8),
    "reach": (0, 0, 4, 0, 0, 88, 88),
    "carry": (0, 0, 0, 16, 72, 16, 72),
    "lie": (88, 88, 88, -86, -96, -86, -96),
    "lie back": (-86, -90, -87, 88, 80, 88, 80),
    # These are recognized as another posture, and never drawn.
    "stoop": (0, -8, 55, 5, 5, 5, 5),
    "hinge": (14, -35, 80, 5, 5, 5, 5),
    "fold": (3, -15, 105, 5, 5, 5, 5),
    "crouch": (28, -68, 30, 5, 5, 5, 5),
    "squat": (38, -100, 42, 20, 30, 20, 30),
    "kneel": (88, -10, 15, 5, 20, 5, 20),
    "recline": (-22, -82, -15, 12, 52, 12, 52),
    "perch": (15, -80, 22, 12, 52, 12, 52),
    "sit low": (-65, -112, -5, 12, 52, 12, 52),
    "curl": (110, 55, 100, -40, -20, -40, -20),
}


def posed(angles: np.ndarray) -> np.ndarray:
    """[T, 7] → [T, 19, 3], with the ankles where they are in standing."""
    rest = standing_pose()
    side = rest[:, 1] + 1j * rest[:, 2]  # as seen from the figure's right
    turns = np.exp(-1j * np.radians(angles))
    points = np.tile(side, (len(angles), 1))
    for joints, parents, turn in (
        (TOES, ANKLES, np.exp(-1j * np.radians(angles[:, :1] * (abs(angles[:, :1]) / 90) ** 2))),
        (KNEES, ANKLES, turns[:, :1]),
        (HIPS, KNEES, turns[:, 1:2]),
        (HEAD + SHOULDERS, HIPS[:1], turns[:, 2:3]),
        (ELBOWS, SHOULDERS, turns[:, [3, 5]].conj()),
        (WRISTS, ELBOWS, turns[:, [4, 6]].conj()),
    ):
        points[:, joints] = points[:, parents] + turn * (side[joints] - side[parents])
    across = np.broadcast_to(rest[:, 0], points.shape)
    return np.dstack([across, points.real, np.maximum(points.imag, 0.02)])


def posture(name: str) -> np.ndarray:
    """[19, 3]"""
    return posed(np.array([ANGLES[name]], float))[0]


def placed(points: np.ndarray, places: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """The places [..., J] below points [..., J, 3] of a body that faces `ahead`, a unit vector."""
    return places[..., None] + (points[..., 1] - 1j * points[..., 0]) * ahead[..., None]
