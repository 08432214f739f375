"""What sets one walker apart from another: build, manner of walking and clothes."""

import colorsys
from dataclasses import dataclass

import numpy as np

from gaitprivacy.vision.solid import Colour, Look

MAX_STATURE = 1.92  # metres; the camera's view is fitted to it


@dataclass(frozen=True)
class Build:
    """Lengths in metres."""

    stature: float
    thigh: float
    shank: float
    trunk: float
    neck: float
    upper_arm: float
    forearm: float
    shoulder_width: float
    hip_width: float
    girth: float
    """Thickness of trunk and limbs, 1 on average."""


@dataclass(frozen=True)
class Manner:
    """How someone walks. Angles are in radians and lengths in metres, unless stated."""

    cadence: float
    """Strides a second; a stride is two steps."""
    stride: float
    """In leg lengths."""
    stance: float
    """The share of a stride that a foot is on the floor."""
    step_width: float
    toe_out: float
    foot_lift: float
    crouch: float
    """How far the hips stay below their height on straight legs."""
    sway: float
    lean: float
    head_tilt: float
    twist: float
    shoulder_tilt: float
    arm_swing: float
    arm_asymmetry: float
    """The share by which the left arm swings more, and the right arm less."""
    arm_spread: float
    elbow_bend: float
    elbow_swing: float


# Mean and deviation between people, as shares of the stature. They are plausible for adults,
# not fitted to any data set.
_PROPORTIONS = {
    "thigh": (0.243, 0.008),
    "shank": (0.240, 0.008),
    "trunk": (0.295, 0.010),
    "neck": (0.115, 0.006),
    "upper_arm": (0.172, 0.007),
    "forearm": (0.148, 0.006),
    "shoulder_width": (0.205, 0.014),
    "hip_width": (0.118, 0.010),
}

# Mean, deviation between people, deviation between one person's walks.
_MANNERS = {
    "cadence": (0.90, 0.06, 0.018),
    "stride": (1.52, 0.10, 0.03),
    "stance": (0.61, 0.012, 0.004),
    "step_width": (0.13, 0.03, 0.008),
    "toe_out": (0.12, 0.08, 0.02),
    "foot_lift": (0.045, 0.014, 0.004),
    "crouch": (0.008, 0.003, 0.001),
    "sway": (0.022, 0.007, 0.002),
    "lean": (0.05, 0.045, 0.012),
    "head_tilt": (0.15, 0.12, 0.04),
    "twist": (0.09, 0.03, 0.01),
    "shoulder_tilt": (0.0, 0.03, 0.008),
    "arm_swing": (0.30, 0.10, 0.025),
    "arm_asymmetry": (0.0, 0.2, 0.05),
    "arm_spread": (0.13, 0.04, 0.01),
    "elbow_bend": (0.40, 0.13, 0.035),
    "elbow_swing": (0.20, 0.07, 0.02),
}


def _deviations(rng: np.random.Generator, scale: float, count: int) -> list[float]:
    """Normal draws, cut off so that no one gets an impossible body."""
    return np.clip(scale * rng.standard_normal(count), -2.5, 2.5).tolist()


def draw_build(rng: np.random.Generator, individuality: float) -> Build:
    size, girth, *shape = _deviations(rng, individuality, 2 + len(_PROPORTIONS))
    stature = MAX_STATURE + 0.08 * (size - 2.5)
    shares = {
        name: mean + spread * deviation
        for (name, (mean, spread)), deviation in zip(_PROPORTIONS.items(), shape, strict=True)
    }
    # Whatever the proportions, the parts from ankle to ear add up to the same share of the stature.
    stacked = ("thigh", "shank", "trunk", "neck")
    unit = stature * sum(_PROPORTIONS[n][0] for n in stacked) / sum(shares[n] for n in stacked)
    lengths = {name: share * unit for name, share in shares.items()}
    return Build(stature=stature, girth=1 + 0.09 * girth, **lengths)


def draw_manner(
    person_rng: np.random.Generator, walk_rng: np.random.Generator, individuality: float
) -> Manner:
    """A person's habits, as they come out on one walk."""
    habits = _deviations(person_rng, individuality, len(_MANNERS))
    whims = _deviations(walk_rng, 1, len(_MANNERS))
    return Manner(
        **{
            name: mean + between * habit + within * whim
            for (name, (mean, between, within)), habit, whim in zip(
                _MANNERS.items(), habits, whims, strict=True
            )
        }
    )


def draw_look(rng: np.random.Generator, individuality: float, build: Build, jacket: bool) -> Look:
    """Skin, hair and an outfit; `jacket` gives the same person's other, bulkier outfit."""
    share = min(individuality, 1)

    def personal(common: Colour, own: np.ndarray) -> Colour:
        blue, green, red = (common + share * (own - common)).tolist()
        return blue, green, red

    def dye(brightest: float) -> np.ndarray:
        # One channel is always dark, so that all clothes stand out against the pale room.
        high, low = rng.uniform(85, brightest), rng.uniform(25, 80)
        return np.array(colorsys.hsv_to_rgb(rng.random(), 1 - low / high, high))

    skin = personal((95, 130, 180), np.array([105, 145, 205]) * rng.uniform(0.55, 1.05))
    # Never the dark hair of retarget's figure, whose head would then be some walker's very head.
    hair = personal((30, 65, 115), np.array([30, 65, 115]) * rng.uniform(0.85, 1.25))
    outfits = [(dye(210), dye(120), rng.uniform(15, 55, 3), rng.random()) for _ in range(2)]
    shirt, trousers, shoes, sleeves = outfits[jacket]
    bulk = 1.2 if jacket else 1
    return Look(
        shirt=personal((40, 75, 80) if jacket else (80, 70, 45), shirt),
        trousers=personal((75, 70, 70) if jacket else (80, 55, 50), trousers),
        shoes=personal((35, 35, 35), shoes),
        skin=skin,
        hair=hair,
        long_sleeves=jacket or sleeves >= share / 2,
        trunk=build.girth * bulk,
        arms=build.girth * bulk,
        legs=build.girth,
    )
