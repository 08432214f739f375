"""Each anonymizer in one plain sentence, which says no more than is known of it."""

from gaitprivacy.study.settings.anonymizers import (
    Anonymizer,
    PoseAnonymizer,
    SilhouetteAnonymizer,
)
from gaitprivacy.study.settings.basic_methods import Command, MaskOut, Precomputed, Retarget

DELIVERED = "These recordings were anonymized elsewhere, and were tested without their originals."
BUILT_IN = {
    "none": "It hides nothing, and is there for comparison.",
    "face-blur": "It blurs faces, and leaves the rest of the body as it is.",
    "blur": "It blurs each person's whole body.",
    "pixelate": "It turns each person into coarse squares.",
    "avatar": "It puts a plain figure in each person's place, which moves exactly as they did.",
    "jitter": "It puts a plain figure in each person's place, which copies their movements "
    "with random errors.",
    "deepprivacy2": "It paints an invented person over each real one, with the same outline and "
    "movements.",
    "mask-generator": "It paints a figure into each person's outline, which stays as it was.",
    "gaitprotector": "It shows each person as an outline, reshaped to mislead programs that "
    "recognize walks.",
    "contour-pgd": "It shows each person as an outline, with its edge altered to mislead programs "
    "that recognize walks.",
}
AIMS = {"body": "to hide the whole body", "face": "to hide faces only", "none": "to hide nothing"}


def sentence(method: Anonymizer) -> str:
    if method.method in BUILT_IN:
        return BUILT_IN[method.method]
    aim = AIMS[method.region]
    if isinstance(method, Command):
        return f"It is someone else's program, meant {aim}; only its output was examined."
    if isinstance(method, Precomputed):
        return f"It was applied elsewhere, and is meant {aim}; only its output was examined."
    # An add-on may inherit a built-in method's settings, and do something else with them.
    if isinstance(method, MaskOut) and method.method == "mask-out":
        shape = "a solid box" if method.shape == "box" else "a solid shape with their outline"
        return f"It covers each person with {shape}."
    if isinstance(method, Retarget) and method.method == "retarget":
        return _retarget(method)
    if isinstance(method, PoseAnonymizer):
        return "It is an add-on that alters people's movements, and shows them on a plain figure."
    if isinstance(method, SilhouetteAnonymizer):
        return "It is an add-on that shows each person as an altered outline."
    return f"It is an add-on that alters the picture, and is meant {aim}."


def _retarget(method: Retarget) -> str:
    if not method.is_redrawn:
        kept = "keeps part of their own walk" if method.strength else "moves exactly as they did"
        return f"It puts a plain figure in each person's place, which {kept}."
    walk = "the average walk of their group" if method.keep else "one standard walk"
    return f"It draws everyone as the same figure, which follows their route with {walk}."
