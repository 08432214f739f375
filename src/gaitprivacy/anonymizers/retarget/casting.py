"""Links a shot's sightings into people, and tells who gets a figure and what only a box.

Covering errs towards too many. A figure says that someone is there, so it takes more.
"""

import numpy as np

from gaitprivacy.anonymizers.retarget.gathering import Sightings
from gaitprivacy.anonymizers.retarget.linking import BANDS, followed, unlikeness, usual_colours
from gaitprivacy.vision.floor import STATURE, Floor
from gaitprivacy.vision.regions import share_within
from gaitprivacy.vision.tracks import Track

LONGEST_GAP, LONGEST_WAIT = 2.5, 10.0  # seconds for which someone is unseen who walks, or stands
SHARED = 0.3  # seconds for which a track and the one that follows on may overlap
NEAR, STRAYING = 0.3, 0.25  # body heights from where someone is expected; more for each second
ALIKE = 0.07  # body heights by which the sides of two boxes of one person differ
BRIEF = 0.4  # seconds; what is seen for less is a mistake, unless the clip is about as short
LYING = 2.0  # seconds; a figure that lies raises an alarm, which a faint glimpse must not
PLAIN = 0.3  # of the sightings of someone in plain view, at least, are a detector's
OTHER_CLOTHES = 1.3  # the unlikeness of colours from which two tracks are two people
SIZES = 0.55, 1.7  # of the figure's at that place
TODDLER = 0.4  # likewise, of someone who is plainly seen to walk
SLIVER = 5.0  # times as tall as wide
SLIM, FLAT = 1.8, 1.4  # the height over the width of a walker; the reverse, of someone who lies


def linked(sightings: Sightings) -> list[np.ndarray]:
    """The rows of each person, and of each thing that moves."""
    seen, doubts, found = sightings.all, sightings.doubts, []
    # At an edge of the picture, what is followed is the place where someone left, and a sliver of
    # them says nothing of where their feet are.
    is_moving, is_followed = doubts == "moving", np.isin(doubts, ("held", "missed"))
    is_left = ~seen.whole & ((is_followed & _is_taller(seen, FLAT)) | _is_taller(seen, SLIVER))
    for among in map(np.flatnonzero, (~is_moving & ~is_left, is_moving)):
        pieces = []
        for own in followed(seen.take(among), sightings.colours[among], doubts[among] == ""):
            # Beyond the last look at someone, their pixels are followed to anything alike.
            if len(sure := np.flatnonzero(doubts[among[own]] != "missed")) > 1:
                pieces.append(among[own[sure[0] : sure[-1] + 1]])
        colours = np.reshape(
            [usual_colours(sightings.colours[own]) for own in pieces], (-1, BANDS, 3)
        )
        for chain in _chained([seen.take(rows) for rows in pieces], colours):
            rows = np.concatenate([pieces[own] for own in chain])
            rows = rows[np.unique(seen.times[rows], return_index=True)[1]]
            found += np.split(rows, _live_span(seen.take(rows), doubts[rows]))
    least = min(BRIEF, np.ptp(seen.times) / 2) if len(doubts) else 0
    return [rows for rows in found if len(rows) and np.ptp(seen.times[rows]) >= least]


def without_doubles(tracks: list[Track]) -> list[int]:
    """Those that are not, for most of their time, where a longer one is."""
    starts, ends = np.reshape([own.times[[0, -1]] for own in tracks], (-1, 2)).T
    is_kept = np.zeros(len(tracks), bool)
    for index in sorted(range(len(tracks)), key=lambda own: -len(tracks[own].times)):
        own, doubled = tracks[index], np.zeros(len(tracks[index].times), bool)
        for other in np.flatnonzero(is_kept & (starts <= ends[index]) & (ends >= starts[index])):
            times, sides = tracks[other].times, tracks[other].boxes.T
            boxes = np.column_stack([np.interp(own.times, times, s, 0, 0) for s in sides])
            doubled |= abs(boxes - own.boxes).mean(1) < ALIKE * (own.boxes[:, 3] - own.boxes[:, 1])
        is_kept[index] = doubled.mean() < 0.6
    return np.flatnonzero(is_kept).tolist()


def is_plain(doubts: np.ndarray) -> bool:
    return bool((doubts == "").mean() >= PLAIN)


def is_person(track: Track, doubts: np.ndarray, floor: Floor) -> bool:
    """Whoever the detectors rarely see must lie, or be of a person's size and go somewhere."""
    poses = np.isfinite(track.points[doubts == ""]).any(1).sum()
    wide, tall = (track.boxes[:, 2:] - track.boxes[:, :2]).T
    soles, shape = track.boxes @ [0.5, 0, 0.5, 1j], np.median(tall / np.fmax(wide, 1))
    across = floor.fx * STATURE / floor.depths(floor.places(soles))
    size = np.median(np.maximum(tall / floor.stature(soles), wide / across))
    goes = abs(soles - soles[0]).max() >= np.median(tall)
    lies = shape <= 1 / FLAT and np.ptp(track.times) >= LYING
    if not SIZES[0] <= size <= SIZES[1]:
        is_child = TODDLER <= size < 1 and is_plain(doubts) and goes and shape >= SLIM
        return bool(is_child or poses >= (1 if lies else len(doubts) / 2))
    if (doubts == "moving").all():
        # What moves above the horizon has a place, but is not on the floor.
        is_below = np.median(abs(floor.pixels(floor.places(soles)) - soles) / np.fmax(tall, 1)) < 1
        return bool(goes and shape >= SLIM and is_below)
    return bool(is_plain(doubts) or goes or lies)


def _is_taller(track: Track, widths: float) -> np.ndarray:
    wide, tall = (track.boxes[:, 2:] - track.boxes[:, :2]).T
    return tall > widths * wide


def _live_span(track: Track, doubts: np.ndarray) -> list[int]:
    """From the first row to beyond the last in which it is seen, moves or is down. Before and
    after, it may be a post that someone passed."""
    first, last = np.searchsorted(track.times, track.times + np.array([[-1], [1]]), "right")
    looks, centres = np.r_[0, np.cumsum(doubts == "")], track.boxes @ [0.5, 0.5j, 0.5, 0.5j]
    goes = abs(centres[last - 1] - centres[first]) > NEAR * (track.boxes[:, 3] - track.boxes[:, 1])
    is_seen = (looks[last] - looks[first] >= PLAIN * (last - first)) & (doubts == "")
    live = np.flatnonzero(is_seen | goes | ~_is_taller(track, FLAT) | (doubts == "moving"))
    return [live[0], live[-1] + 1] if len(live) else []


def _chained(tracks: list[Track], colours: np.ndarray) -> list[list[int]]:
    """Those that follow on from each other, in order."""
    starts, ends = np.reshape([own.times[[0, -1]] for own in tracks], (-1, 2)).T
    links = [
        (cost + unlike / 2, first, int(second))
        for first, end in enumerate(ends)
        for second in np.flatnonzero(
            (starts > max(end - SHARED, starts[first])) & (starts <= end + LONGEST_WAIT)
        )
        if ends[second] > end
        and (cost := _jump(tracks[first], tracks[second])) < 1
        and (unlike := unlikeness(colours[[first]], colours[[second]]).item()) < OTHER_CLOTHES
    ]
    after: dict[int, int] = {}
    continued = set()
    for _, first, second in sorted(links):
        if first not in after and second not in continued:
            after[first] = second
            continued.add(second)
    chains = [[own] for own in range(len(tracks)) if own not in continued]
    for chain in chains:
        while chain[-1] in after:
            chain.append(after[chain[-1]])
    return chains


def _jump(before: Track, after: Track) -> float:
    """Below 1 if one person can have made it. Heads are compared, since legs are often hidden."""
    gap = after.times[0] - before.times[-1]
    heads, velocities, sizes = [], [], []
    for track, end in ((before, -1), (after, 0)):
        near = track.take(abs(track.times - track.times[end]) <= 1)
        tops = near.boxes[:, ::2].mean(1) + 1j * near.boxes[:, 1]
        heads.append(tops[end])
        if (seconds := np.ptp(near.times)) > 0.3:
            velocities.append((tops[-1] - tops[0]) / seconds)
        sizes.append((near.boxes[:, 2:] - near.boxes[:, :2]).max())
    size = max(*sizes, 1)
    if gap > LONGEST_GAP:
        stood = before.whole[-1] and velocities and abs(velocities[0]) < NEAR * size
        return 0.995 if stood and abs(heads[1] - heads[0]) < 2 * NEAR * size else np.inf
    miss = abs(heads[1] - heads[0] - gap * np.mean(velocities or [0])) / size
    unlike, gap = max(0.7 - min(sizes) / size, 0), abs(gap)
    # Lying down moves the top of the box by a body's height, but the box stays where it was.
    both = np.array([before.boxes[-1], after.boxes[0]])
    stays = np.fliplr(share_within(both, both)).diagonal().max() > 0.6 and gap < 0.5 and not unlike
    return min(miss / (NEAR + STRAYING * gap) + 4 * unlike + 0.1 * gap, 0.99 if stays else np.inf)
