"""Describes everyone in one shot."""

from dataclasses import replace

import numpy as np

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.retarget.actions import Seen, observe
from gaitprivacy.anonymizers.retarget.classes import load_classes
from gaitprivacy.anonymizers.retarget.description import Description
from gaitprivacy.anonymizers.retarget.route import GRID, Rules, during, plan
from gaitprivacy.data.video.reader import frame_interval
from gaitprivacy.study.settings.basic_methods import Retarget
from gaitprivacy.vision.floor import STATURE
from gaitprivacy.vision.site import SPEED, Site
from gaitprivacy.vision.tracks import Track

AT_THE_END = 0.25  # seconds; someone seen this near to an end of the clip is there at that end
LEAD_IN = 1.5  # seconds before and after a walk, up to which the clip counts as cut to it
MAX_BYSTANDERS = 3  # with more, it is by chance that someone fills a clip
LEAD_IN_STEP = 0.5  # seconds


def describe(
    settings: Retarget,
    tracks: dict[int, Track],
    times: np.ndarray,
    site: Site,
    setup: Setup,
    may_recut: bool,
) -> tuple[Description, list[int]]:
    """Also returns the track of each visit, which is not for release. Track -1 is the walker.

    A clip that is cut to one walk lasts as long as that walk, which is the walker's speed. With
    `may_recut` it is given the length of the figure's walk instead, about the same middle.
    """
    origin = GRID * complex(*np.random.default_rng(settings.seed).random(2).round(2))
    rules = Rules(site.floor, site.speed, settings.position_budget * STATURE, origin)
    classes = load_classes(setup.fitted) if settings.keep else None
    gaits = classes.gaits if classes else {}
    seen = {number: observe(track, site.floor) for number, track in tracks.items()}
    leader = _leader(seen, times) if may_recut and not site.is_timed else None

    visits, is_cut = {}, {}
    for number, own in seen.items():
        first, last = abs(own.times[[0, -1]] - times[[0, -1]]) <= AT_THE_END
        is_cut[number] = (first, last) if number != leader else (False, False)
        gait = classes.class_of(tracks[number]) if classes else ""
        paced = replace(rules, speed=SPEED * gaits[gait].pace) if gait else rules
        visits[number] = replace(plan(own, paced, is_cut[number]), gait=gait)

    shift = 0.0
    if leader is not None:
        margins = abs(seen[leader].times[[0, -1]] - times[[0, -1]])
        if len(seen) == 1:
            # Someone slow takes longer to come into view and to leave it. What is left keeps
            # the clip's middle where it was.
            margins -= margins.min()
        before, after = LEAD_IN_STEP * np.round(margins / LEAD_IN_STEP)
        walk, interval = visits[leader].times, round(frame_interval(times), 6)
        # A length that is a whole number of frames must not be rounded either way by chance.
        count = int((before + np.ptp(walk) + after) / interval + 1e-3) + 1
        shift, times = before - walk[0], interval * np.arange(max(count, 2))
    for number, visit in list(visits.items()):
        visit = replace(visit, times=(visit.times + shift).round(6))
        start, end = np.where(is_cut[number], times[[0, -1]], visit.times[[0, -1]])
        if start > times[-1] or end < times[0]:
            del visits[number]
        else:
            visits[number] = during(visit, max(start, times[0]), min(end, times[-1]))

    # Numbered by what is released, and not by the order in which the detector found them.
    order = sorted(visits, key=lambda own: (visits[own].times[0], visits[own].places[0].real))
    ordered = [visits[number] for number in order]
    return Description(site.floor, site.picture, times, ordered, gaits=gaits), order


def _leader(seen: dict[int, Seen], times: np.ndarray) -> int | None:
    """The one person whose walk the clip is cut to."""
    filling = [
        number
        for number, own in seen.items()
        if abs(own.times[[0, -1]] - times[[0, -1]]).max() <= LEAD_IN
        and np.ptp(own.times) >= np.ptp(times) / 2
        and own.moving.mean() > 0.5
    ]
    if -1 in filling:
        return -1
    return filling[0] if len(filling) == 1 and len(seen) <= 1 + MAX_BYSTANDERS else None
