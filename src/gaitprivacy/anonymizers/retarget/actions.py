"""Where a tracked person is at each moment, and which of a few things they do.

A pose is compared with the figure's postures, as the camera would see them at that place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from gaitprivacy.anonymizers.retarget.cycle import common_gait
from gaitprivacy.anonymizers.retarget.postures import placed, posture
from gaitprivacy.core.memo import remembered
from gaitprivacy.core.skeleton import HIPS, MIRROR, SHOULDERS, WRISTS
from gaitprivacy.vision.floor import NEAREST, STATURE, Floor
from gaitprivacy.vision.tracks import Track

RATE = 10  # samples a second, whatever the video's rate
STRIDE = 0.9  # seconds over which places are smoothed
SLOWEST = 0.22  # metres a second; anything slower is standing
LEAST_TRAVEL = 0.6  # metres; anything less is shifting one's weight
DRIFT = 0.9  # metres by which someone who seems to stand has gone elsewhere after all
SHORTEST_STOP = 0.8  # seconds

POSTURES = {
    "stand": ["stand"],
    "sit": ["sit", "recline", "perch", "sit low"],
    "bend": ["bend", "stoop", "hinge", "fold", "crouch", "squat", "kneel"],
    "lie": ["lie", "lie back", "curl"],
}
NAMES = np.array(list(POSTURES))
SIT, BEND, LIE = 1, 2, 3
BODY = [0, 3, 4, 5, 6, 11, 12, 13, 14, 15, 16]  # the arms say little about a posture
WAYS = np.exp(2j * np.pi * np.arange(12) / 12)
# Costs are mean distances between joints, in statures.
UNUSUAL = 0.008  # of any posture but standing, so that nobody's own stoop counts as one
SWITCH = 0.035  # of a change of posture
SWAPPED = 0.004  # of taking left for right
BLOCK = 12  # samples that are compared at once
CERTAIN, GETTING_UP = 0.04, 4.0  # lying for fewer seconds must fit this much better than bending
ON_THE_WAY = 2.0  # seconds for which someone may bend as they sit down or stand up
SEATED = 0.8  # seconds, at least
REACH = 0.7  # seconds
CARRIED = 0.1  # of the way from hanging arms to the figure's carrying ones
HELD_OUT = 0.2  # metres before the hips; hands in pockets, and bent arms, are nearer
ASIDE = 0.25  # of a step, in the picture, that must be across the body for that to be seen


@dataclass(frozen=True)
class Seen:
    """N ≥ 2 evenly spaced samples of a track."""

    times: np.ndarray  # [N] seconds
    places: np.ndarray  # [N] of the feet
    ahead: np.ndarray  # [N] unit vectors: the way they go or face, or where their head lies
    actions: np.ndarray  # [N] walk, carry, stand, reach, sit, bend or lie
    moving: np.ndarray  # [N] bool


def runs(values: np.ndarray) -> Iterator[slice]:
    """The spans in which values [N] stay the same."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return (slice(*pair) for pair in pairwise(edges))


def middle_of(places: np.ndarray) -> complex:
    return complex(np.median(places.real), np.median(places.imag))


@remembered
def observe(track: Track, floor: Floor) -> Seen:
    span = max(np.ptp(track.times), 1e-3)
    times = track.times[0] + np.linspace(0, span, max(round(span * RATE), 1) + 1)
    near = track.take(np.searchsorted((track.times[1:] + track.times[:-1]) / 2, times))
    places, velocities = _path(track, floor, times)
    moving = _moving(places, velocities, floor, span)

    postures, ahead = _postures(near, places, moving, floor)
    actions = NAMES[postures].astype("U5")
    for run in runs(postures):
        # Seen from steeply above, a walker may look like anything.
        travel = floor.evident(places[run][-1] - places[run][0], places[run][0])
        is_down = postures[run][0] == LIE and run.start > 0 and near.whole[run].all()
        is_brief = run.stop - run.start < RATE and not is_down
        allowed = (2 if is_down else 1) * LEAST_TRAVEL * min(span, 1)
        if moving[run].mean() > 0.7 and (is_brief or travel > allowed):
            actions[run] = "stand"
    moving &= actions == "stand"
    ahead = np.where(moving, np.exp(1j * np.angle(velocities)), ahead)
    actions[moving] = "walk"
    is_upright = moving | (actions == "stand")
    holding = _holding(near, places, ahead, floor)
    for run in runs(np.where(is_upright, moving, 2)):
        known = holding[run][np.isfinite(holding[run])]
        if is_upright[run][0] and len(known) > len(holding[run]) / 2 and known.mean() > 0.5:
            actions[run] = "carry"
    if "carry" not in actions[moving]:  # hands before the body may do anything
        actions[actions == "carry"] = "stand"
    # Arms swing out as people get up or down.
    is_steady = minimum_filter1d(is_upright, RATE | 1)
    actions[(actions == "stand") & _reaching(near) & is_steady] = "reach"
    return Seen(times, places, ahead, actions, moving)


def _path(track: Track, floor: Floor, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places and velocities [N], without the sway of each step."""
    found = floor.places(*_feet(track, floor))
    found = _steady(found.real, 5) + 1j * _steady(found.imag, 5)
    fine = np.linspace(times[0], times[-1], 3 * len(times) - 2)
    places = np.interp(fine, track.times, found)
    width = min(int(3 * STRIDE * RATE) | 1, len(fine) - 1 + len(fine) % 2)
    # The line through the window around each sample, or through the nearest window that fits.
    samples, offsets = np.arange(0, len(fine), 3), np.arange(width) - width // 2
    middles = samples.clip(width // 2, len(fine) - 1 - width // 2)
    windows = places[middles[:, None] + offsets]
    slopes = windows @ offsets / (offsets @ offsets)
    return windows.mean(1) + slopes * (samples - middles), slopes / (fine[1] - fine[0])


def _feet(track: Track, floor: Floor) -> tuple[np.ndarray, np.ndarray]:
    """A box that has lost its pose has often lost its legs too. They are then as far below the
    head as this person's are elsewhere, unless it is rather the head that has come down."""
    (pixels, heights), (left, top, right, bottom) = track.feet, track.boxes.T
    sizes, is_boxed = (pixels.imag - top) / floor.stature(pixels), heights == 0
    # Under a camera that is lower than heads, a box without legs seems too large for its place.
    side = 1 if floor.elevation > STATURE else -1
    is_fair = track.whole | ~is_boxed
    own = np.quantile(sizes[is_fair], 0.5 + 0.2 * side) if is_fair.any() else 1
    is_narrow = right - left < np.where(track.whole, 1, 1.4) * (bottom - top)
    is_cut = is_boxed & is_narrow & (side * (own - sizes) > 0.2 * own) & (own > 0)
    if not is_boxed.all():
        # Someone who fills the picture may seem of the right size, with head and legs out of it.
        lowest = np.interp(track.times, track.times[~is_boxed], pixels.imag[~is_boxed])
        is_beyond = is_boxed & ~track.whole & ~is_cut & (lowest > bottom + 0.1 * (bottom - top))
        pixels = np.where(is_beyond & is_narrow, pixels.real + 1j * lowest, pixels)
    if is_cut.any():
        times, seen = track.times, pixels[is_cut]
        expected = (
            seen if is_cut.all() else np.interp(times[is_cut], times[~is_cut], pixels[~is_cut])
        )
        guess = seen.real + 1j * np.maximum(expected.imag, seen.imag)
        # Newton's step, damped since heads that are level with the camera tell no distance.
        lacking = top[is_cut] + own * floor.stature(guess) - guess.imag
        slope = 1 - own * (floor.stature(guess + 1j) - floor.stature(guess))
        guess += 1j * np.maximum(lacking * slope / (slope**2 + 0.02), seen.imag - guess.imag)
        is_nearer = abs(guess.imag - expected.imag) < abs(seen.imag - expected.imag)
        pixels = pixels.copy()
        pixels[is_cut] = np.where(is_nearer | ~track.whole[is_cut], guess, seen)
    return pixels, heights


def _steady(values: np.ndarray, width: int) -> np.ndarray:
    return median_filter(values, width, mode="nearest")


def _moving(places: np.ndarray, velocities: np.ndarray, floor: Floor, span: float) -> np.ndarray:
    moving = floor.evident(velocities, places) > SLOWEST
    for run in list(runs(moving)):
        is_whole = run.stop - run.start == len(moving)
        if run.stop - run.start < SHORTEST_STOP * RATE and not is_whole and moving.mean() > 0.3:
            moving[run] = True
    for run in list(runs(moving)):
        reach = floor.evident(places[run] - places[run][0], places[run]).max()
        if reach < LEAST_TRAVEL * np.clip(span / 2, 0.2, 1):
            moving[run] = False
    since = 0
    for now in range(len(places)):
        if moving[now]:
            since = now
        elif floor.evident(places[now] - places[since], places[now]) > DRIFT:
            moving[max(now - RATE, since) : now + 1], since = True, now
    return moving


@cache
def _templates() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bodies [P, J, 3], each one's posture [P], and 1 or -1 for where its head lies."""
    names = [(index, name) for index, own in enumerate(POSTURES.values()) for name in own]
    strides = common_gait().at(np.array([0, 1, 2, 3]) * np.pi / 2)
    bodies = np.array([*(posture(name) for _, name in names), *strides])
    signs = [-1 if name == "lie back" else 1 for _, name in names] + [1] * len(strides)
    return bodies[:, BODY], np.array([i for i, _ in names] + [0] * len(strides)), np.array(signs)


def _postures(
    track: Track, places: np.ndarray, moving: np.ndarray, floor: Floor
) -> tuple[np.ndarray, np.ndarray]:
    """[N] indices of NAMES, and [N] the directions that go with them."""
    _, kinds, signs = _templates()
    posed = np.isfinite(track.middle(SHOULDERS) + track.middle(HIPS))
    rows = np.flatnonzero(posed)
    costs, ways = np.zeros((len(places), len(NAMES))), np.full((len(places), len(NAMES)), -1j)
    if len(rows):
        blocks = np.array_split(rows, -(-len(rows) // BLOCK))
        fits = [_compare(track.points[own], places[own], floor) for own in blocks]
        errors, sizes = (np.concatenate(part) for part in zip(*fits, strict=True))
        # The same outline may be a small person who stands, or a large one who lies.
        own = _own_size(errors, sizes, rows, moving[rows])
        errors = np.hypot(errors, 0.2 * np.maximum(abs(np.log(sizes / own)) - 0.06, 0))
        directions = signs[:, None] * WAYS
        for kind in range(len(NAMES)):
            among = errors[:, kinds == kind].reshape(len(rows), -1)
            costs[rows, kind] = among.min(1)
            ways[rows, kind] = directions[kinds == kind].ravel()[among.argmin(1)]
        costs[rows] += UNUSUAL * np.array([0, 1, 2.2, 1.4])
        # A joint that is guessed may be anywhere, so half a body proves less.
        shown = np.isfinite(track.points[rows, 11:]).mean(1, keepdims=True)
        costs[rows] = np.minimum(costs[rows] - costs[rows].min(1, keepdims=True), 0.05) * shown**2

    # Pose models know upright people best, so a long, low box counts too.
    wide, tall = (track.boxes[:, 2:] - track.boxes[:, :2]).T
    length = floor.fx * STATURE / floor.depths(places)
    is_flat = track.whole & (wide > 1.4 * tall) & (wide > 0.55 * length)
    is_tall = track.whole & ~posed & (tall > 1.6 * wide) & (tall > 0.6 * length)
    costs[is_flat, :LIE] += 0.05
    costs[is_tall, 1:] += 0.01
    aside = floor.places(track.boxes @ [0.5, 0, 0.5, 1j]) - places
    ways[~posed, LIE] = np.where(aside.real < 0, -1, 1)[~posed]
    best = _likeliest(costs + 1e-5 * np.arange(len(NAMES)))
    best = _settled(best, costs)
    return best, ways[np.arange(len(best)), best]


def _settled(postures: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """From many sides, a crouch looks like sitting or lying. But it does not last."""
    count = len(postures)
    for run in runs(postures):
        is_brief = run.stop < count and run.stop - run.start < GETTING_UP * RATE
        if postures[run][0] == LIE and is_brief and np.median(costs[run, BEND]) < CERTAIN:
            postures[run] = BEND
    for run in runs(np.isin(postures, (SIT, BEND))):
        own = postures[run]
        if SIT not in own:
            continue
        # People bend on their way to a seat and from it. In a crouch, they bend in the middle.
        longest = max(len(own[part]) for part in runs(own) if own[part][0] == SIT)
        is_brief = run.start > 0 and run.stop < count and len(own) < GETTING_UP * RATE
        middle = own[len(own) // 3 : 2 * len(own) // 3]
        if is_brief and (longest < SEATED * RATE or SIT not in middle):
            own[:] = BEND
            continue
        for part in list(runs(own)):
            if len(own[part]) < ON_THE_WAY * RATE:
                own[part] = SIT
    return postures


def _compare(points: np.ndarray, places: np.ndarray, floor: Floor) -> tuple[np.ndarray, np.ndarray]:
    """[N, P, ways] how far poses [N, 17] are from each template at its best size, and that size."""
    # Along the camera's axes, a template's joint is its place plus an offset that never changes.
    origins = floor.lens @ [places.real, places.imag, np.full(len(places), -floor.elevation)]
    right, down, depths = origins.astype(np.float32)[..., None, None] + _offsets(floor)[:, None]
    shapes = np.stack([right, down], 1) / np.maximum(depths, NEAREST)[:, None]  # [N, 2, J, P·ways]
    unit = (floor.fy * STATURE / floor.depths(places, STATURE / 2))[:, None]
    fits = []
    for joints, penalty in ((points[:, BODY], 0), (points[:, MIRROR][:, BODY], SWAPPED)):
        is_known = np.isfinite(joints)
        shares, joints = is_known / is_known.sum(1, keepdims=True), np.where(is_known, joints, 0)
        joints = joints - (shares * joints).sum(1, keepdims=True)
        joints = np.stack([joints.real, joints.imag], 1).astype(np.float32)[:, :, None]
        weights = shares.astype(np.float32)[:, None, None]
        own = shapes - weights @ shapes
        size = ((weights * joints) @ own).sum(1) / ((weights @ own**2).sum(1) + 1e-6)
        size = size.clip(0.2, 5)  # [N, 1, P·ways]
        own -= joints.mT / size[:, None]
        own *= own
        error = (weights[:, 0] @ np.sqrt(own[:, 0] + own[:, 1]))[:, 0] / unit + penalty
        fits.append(np.array([error, size[:, 0]]).reshape(2, len(points), -1, len(WAYS)))
    error, size = np.where(fits[0][0] <= fits[1][0], *fits)
    return error, size


@lru_cache(maxsize=4)
def _offsets(floor: Floor) -> np.ndarray:
    """[3, J, P·ways] along the axes of `floor.lens`."""
    bodies = _templates()[0][:, None]
    below = placed(bodies, np.zeros(1), WAYS)
    metres = np.array(np.broadcast_arrays(below.real, below.imag, bodies[..., 2]))
    offsets = np.einsum("ia,apwj->ijpw", floor.lens, metres)
    return np.ascontiguousarray(offsets.reshape(3, len(BODY), -1), np.float32)


def _own_size(
    errors: np.ndarray, sizes: np.ndarray, rows: np.ndarray, moving: np.ndarray
) -> np.ndarray:
    """[N, 1, 1] the person's size as a share of the figure's, from when they are upright."""
    is_upright = _templates()[1] == 0
    upright = errors[:, is_upright].reshape(len(rows), -1)
    found = sizes[:, is_upright].reshape(len(rows), -1)[np.arange(len(rows)), upright.argmin(1)]
    fits = upright.min(1) < errors.min((1, 2)) + UNUSUAL
    if (walks := moving & fits).sum() >= RATE / 2:
        own = np.interp(rows, rows[walks], median_filter(found[walks], RATE | 1, mode="mirror"))
    else:
        own = np.full(len(rows), np.quantile(found[fits], 0.8).clip(0.75) if fits.any() else 1)
    return own[:, None, None]


def _likeliest(costs: np.ndarray) -> np.ndarray:
    """[N] the cheapest path through costs [N, states], by Viterbi's algorithm."""
    totals = costs.copy()
    for now in range(1, len(costs)):
        totals[now] += np.minimum(totals[now - 1], totals[now - 1].min() + SWITCH)
    path = totals.argmin(1)
    for now in range(len(costs) - 2, -1, -1):
        if totals[now, path[now + 1]] <= totals[now].min() + SWITCH:
            path[now] = path[now + 1]
    return path


def _holding(track: Track, places: np.ndarray, ahead: np.ndarray, floor: Floor) -> np.ndarray:
    """[N] 1 where both arms are held as in carrying, 0 where not, and NaN where it cannot be told.

    Someone who merely has bent or short arms would be known by their box.
    """

    def hands(points: np.ndarray) -> np.ndarray:
        trunk = abs(points[:, SHOULDERS].mean(1) - points[:, HIPS].mean(1))
        return (points[:, WRISTS] - points[:, SHOULDERS]) * (1 / np.maximum(trunk, 1e-6))[:, None]

    hanging, held = (
        hands(floor.pixels(placed(body, places, ahead), body[:, 2]))
        for body in (common_gait().series[0], posture("carry"))
    )
    change = held - hanging
    shares = ((hands(track.points) - hanging) * change.conj()).real / (abs(change) ** 2 + 0.01)
    least, low = np.fmin(*shares.T), floor.pixels(places, 0.9)
    up = (floor.pixels(places, 1.4) - low) / 0.5
    aside = ((floor.pixels(places + 0.2 * ahead, 0.9) - low) / 0.2 / up).imag
    hips = track.middle(HIPS)
    trunk = abs(track.middle(SHOULDERS) - hips) / 0.5
    out = ((track.middle(WRISTS) - hips) * up.conj()).imag / abs(up) * np.sign(aside)
    is_held_out = (least > CARRIED) & (out > HELD_OUT * abs(aside) * trunk)
    return np.where(np.isfinite(least) & (abs(aside) > ASIDE), is_held_out, np.nan)


def _reaching(track: Track) -> np.ndarray:
    """[N] whether a hand is about as high as the shoulder, or an arm is stretched out."""
    trunk = (track.middle(SHOULDERS) - track.middle(HIPS))[:, None]
    arms = (track.points[:, WRISTS] - track.points[:, SHOULDERS]) * trunk.conj()
    arms *= 1 / (abs(trunk) ** 2 + 1e-6)
    raised = ((arms.real > -0.25) | (abs(arms.imag) > 0.75)).any(1)
    return median_filter(raised * 1.0, int(2 * REACH * RATE) | 1, mode="mirror") > 0.5
