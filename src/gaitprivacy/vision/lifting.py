"""Draws the solid figure in a pose that has no depth, by guessing what the picture does not say.

The joints stay where they are. Complex numbers are pixels, x + iy.
"""

import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.skeleton import (
    ANKLES,
    EARS,
    EDGES,
    ELBOWS,
    HIPS,
    KNEES,
    NOSE,
    SHOULDERS,
    STANDING,
    WRISTS,
)
from gaitprivacy.vision.floor import STATURE
from gaitprivacy.vision.solid import FAINT, REACH, Look, draw_shadow, draw_solid

# It lies exactly where someone was, so the check must not take it for them: it is paler than most
# people. The outline shows it on any background.
AVATAR = Look(
    (240, 222, 205), (150, 115, 90), skin=(190, 205, 225), hair=(60, 60, 60), outline=0.006
)

# In body heights.
FACE, THIGH, FOOT, INSTEP = 0.06, 0.24, 0.085, 0.03  # from the ears to the nose, and so on
BROAD = 0.35  # the shoulders' width and the hips' together, when seen from the front
HANDS, LIMBS = 0.1, 0.15  # how far ahead the wrists are, and how far the given depths reach
DOUBT = 0.05  # the weight of such guesses against what is seen
SLANT = 0.3  # the floor is seen this much shorter along the line of sight

_LEFT = np.array(STANDING)[:, 0]
_LIMBS = ELBOWS + WRISTS + KNEES + ANKLES
# From which joint a missing one is placed, best first: its partner, what it hangs on, or a limb.
_HANGING = [(6, 5), (5, 6), (12, 11), (11, 12), *EDGES, *(edge[::-1] for edge in EDGES)]


def draw_pose(
    image: np.ndarray,
    joints: np.ndarray,
    height: float,
    look: Look = AVATAR,
    depth: np.ndarray | None = None,
    toes: np.ndarray | None = None,
) -> None:
    """Draws the figure and its shadow in place. The other arguments are those of `lifted`."""
    points = lifted(joints, height, depth, toes)
    # The floor is taken to be at the lowest point.
    x, y, z = points.T * (metres := STATURE / height)
    floor = (y + SLANT * z).max()

    def pixels(places: np.ndarray) -> np.ndarray:
        return (places.real + 1j * (floor - SLANT * places.imag)) / metres

    draw_shadow(image, x + 1j * z, floor - y - SLANT * z, pixels, FAINT)
    draw_solid(image, points, height, look)


def lifted(
    joints: np.ndarray,
    height: float,
    depth: np.ndarray | None = None,
    toes: np.ndarray | None = None,
) -> np.ndarray:
    """[19, 3] the solid figure's points.

    Args:
        joints: [17, 2] in pixels. One that is not finite is placed as in standing.
        height: The body's, in pixels.
        depth: [17] distances from the camera in any unit, which put the limbs in order.
        toes: [2, 2] in pixels, left and right. Without them, the feet point where the body faces.
    """
    if np.shape(joints) != (17, 2):
        raise ValueError(f"expected joints of shape (17, 2), got {np.shape(joints)}")
    known = (abs(joints) < REACH).all(1)
    # A figure that is left out would be lost to the attacks, and pass for privacy.
    if not 0 < height < REACH:
        raise AuditError(f"A figure cannot be drawn with a height of {height:g} pixels.")
    if not known.any():
        raise AuditError("A figure cannot be drawn, as none of its joints is near the picture.")
    flat = _completed(np.where(known[:, None], joints, 0) @ np.array([1, 1j]) / height, known)

    # The trunk turns as far as it is foreshortened, and the face tells which way.
    across = _direction(flat[SHOULDERS].sum() - flat[HIPS].sum(), -1j) * 1j  # to the right, upright
    away = np.clip(((flat[6] + flat[12] - flat[5] - flat[11]) / across).real / BROAD, -1, 1)
    gaze = ((flat[NOSE] - flat[EARS].sum() / 2) / across).real / FACE
    facing = _direction(np.tanh(2 * gaze) * np.sqrt(1 - away**2) + 1j * away, -1j)

    # How far ahead of the trunk each joint is. A thigh that looks short is raised.
    ahead = np.zeros(17)
    ahead[NOSE], ahead[WRISTS] = FACE, HANDS
    ahead[KNEES] = ahead[ANKLES] = np.maximum(0.8 * THIGH - abs(flat[KNEES] - flat[HIPS]), 0)
    # Unless it is seen from the front or the back, the picture shows how far a limb has swung.
    roots = flat[SHOULDERS * 2 + HIPS * 2] / across
    swung = (flat[_LIMBS] / across - roots).real
    ahead[_LIMBS] = (swung * facing.real + DOUBT * ahead[_LIMBS]) / (facing.real**2 + DOUBT)
    z = _LEFT * facing.real + ahead * facing.imag
    if depth is not None:
        given = depth[_LIMBS] - depth[SHOULDERS + HIPS].mean()
        if 0 < (reach := abs(given).max()) < np.inf:
            z[_LIMBS] = LIMBS * given / reach

    shanks = np.array([_direction(own, 1j * across) for own in flat[ANKLES] - flat[KNEES]])
    tips = flat[ANKLES] + shanks * (INSTEP - FOOT * (SLANT * facing.imag + 1j * facing.real))
    if toes is not None and (abs(toes) < REACH).all():
        tips = toes @ np.array([1, 1j]) / height
    flat, z = np.append(flat, tips), np.append(z, z[ANKLES] + FOOT * facing.imag)
    return height * np.column_stack([flat.real, flat.imag, z])


def _completed(flat: np.ndarray, known: np.ndarray) -> np.ndarray:
    """[17] in body heights. What is missing hangs on a known joint."""
    if known.all():
        return flat
    # How the standing pose is turned and foreshortened. Few joints leave it upright and frontal.
    standing, usual = np.array(STANDING), np.array([1, 1j])
    own = standing[known] - standing[known].mean(0)
    turn = usual + np.linalg.solve(
        own.T @ own + 1e-3 * np.eye(2), own.T @ (flat[known] - own @ usual)
    )
    flat, known = flat.copy(), known.copy()
    while not known.all():
        start, end = next(edge for edge in _HANGING if known[edge[0]] > known[edge[1]])
        flat[end], known[end] = flat[start] + (standing[end] - standing[start]) @ turn, True
    return flat


def _direction(vector: complex, otherwise: complex) -> complex:
    return vector / abs(vector) if abs(vector) > 1e-6 else otherwise
