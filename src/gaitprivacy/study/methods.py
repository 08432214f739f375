"""Checks a study's anonymizers and recognizers against its input, its people and each other."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from gaitprivacy.core.attacks import UNTRAINED_KINDS
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.schema import suggest
from gaitprivacy.study.document import Place, normal_id
from gaitprivacy.study.model import Study
from gaitprivacy.study.settings.anonymizers import Fitting, Imitation
from gaitprivacy.study.settings.appearance import DINOv2
from gaitprivacy.study.settings.recognizers import Recognizer
from gaitprivacy.study.splits import Fold


def method_problems(
    study: Study, clips: list[Clip], folds: list[Fold]
) -> Iterator[tuple[Place, str]]:
    for name, recognizer in study.recognizers.items():
        if recognizer.sees == "embeddings":
            if problem := _shared_file(study, recognizer, clips):
                yield ("recognizers", name, "path"), problem
        elif recognizer.sees not in ("poses", "silhouettes") and not isinstance(recognizer, DINOv2):
            yield ("recognizers", name), 'the `sees` of its class must be "poses" or "silhouettes".'
        elif study.input not in ("video", recognizer.sees):
            problem = (
                f"this model sees {recognizer.sees}, and the study's `input` is {study.input}."
            )
            yield ("recognizers", name), f"{problem} Choose another."
    if study.input != "video" and study.input not in study.classifier.sees:
        yield ("classifier",), f"this model cannot see {study.input}. Choose another."
    for name, method in study.anonymizers.items():
        place = "anonymizers", name
        if study.input not in method.takes:
            takes = " or ".join(method.takes)
            yield place, f"this method takes {takes}, and the study's `input` is {study.input}."
        elif fitting := method.fitting():
            for problem in _fitting_problems(fitting, clips, folds):
                yield (*place, "fit"), problem
        imitation = method.imitation()
        models = {recognizer.model for recognizer in study.recognizers.values()}
        if imitation and folds and models <= imitation.surrogates:
            problem = (
                "every recognizer has the architecture of a surrogate, which it was optimised "
                "against, so they would overstate its protection. Add another, such as gaitgl."
            )
            yield place, problem
        if imitation and imitation.gallery_seed is not None and not folds:
            yield (*place, "targets"), "there is no gallery. Add `splits`."


def _shared_file(study: Study, recognizer: Recognizer, clips: list[Clip]) -> str:
    """One vector standing for several people would make them look alike, and so look safe."""
    owners: dict[str, str] = {}
    for domain, clip in product([ORIGINAL, *study.anonymizers][:2], clips):
        file, own = recognizer.stored(domain, clip), f"{domain}/{clip.id}"
        if (other := owners.setdefault(file, own)) != own:
            return (
                f"this gives {file} for both {other} and {own}. Add {{domain}}, {{subject}}, "
                "{scene} or {sequence} to it."
            )
    return ""


def black_boxes(study: Study, imitation: Imitation) -> dict[str, bool]:
    known = imitation.surrogates | imitation.features
    return {name: own.model not in known for name, own in study.recognizers.items()}


def attacked_clips(study: Study, clips: list[Clip], folds: list[Fold]) -> list[Clip]:
    """Those whose anonymized copies the study's attacks look at; without splits, all."""
    if not folds or study.attributes:
        return clips
    tests = [test for fold in folds for test in fold.tests.values()]
    needed = {clip for test in tests for clip in test.gallery + test.probes}
    if set(study.attacks) - set(UNTRAINED_KINDS) or study.pairing == "common-run":
        needed.update(clip for fold in folds for clip in fold.train)
    return [clip for clip in clips if clip in needed]


def fitting_clips(fitting: Fitting, clips: list[Clip], folds: list[Fold]) -> list[Clip]:
    """The clips of the listed people, or of everyone in no test; never a probe."""
    tests = [test for fold in folds for test in fold.tests.values()]
    people = set(map(normal_id, fitting.fit.subjects or ()))
    people = people or {clip.subject for clip in clips} - {s for test in tests for s in test.people}
    probes = {clip for test in tests for clip in test.probes}
    chosen = (clip for clip in clips if clip.subject in people and clip not in probes)
    return [clip for clip in chosen if clip.label or not fitting.labelled]


def _fitting_problems(fitting: Fitting, clips: list[Clip], folds: list[Fold]) -> Iterator[str]:
    listed, known = set(map(normal_id, fitting.fit.subjects or ())), {c.subject: 0 for c in clips}
    for subject in sorted(listed - known.keys()):
        yield f"no recording has the subject {subject!r}. {suggest(subject, known)}"
    for fold in folds:
        tested = {subject for test in fold.tests.values() for subject in test.people}
        if unseen := listed & tested - {clip.subject for clip in fold.train}:
            yield (
                f"subject {', '.join(sorted(unseen))} is tested as unseen, so the anonymizer must "
                "not learn from them. Take them out of `fit.subjects`."
            )
    if len({clip.subject for clip in fitting_clips(fitting, clips, folds)}) < 2:
        labelled = " and whose clips have a `label`" if fitting.labelled else ""
        yield (
            f"this method learns from two people or more who are in no test{labelled}. Leave some "
            "out of the tests; with `folds`, list the others under its `subjects`."
        )


def gallery_targets(clips: list[Clip], folds: list[Fold], seed: int) -> dict[str, Clip]:
    """For each clip, a gallery walk of someone else who is in all the same tests.

    Each clip draws anew, or a target would become a pseudonym. Untested people imitate each other.
    """
    tests = [test for fold in folds for test in fold.tests.values()]
    galleries = {clip for test in tests for clip in test.gallery}
    tested = {clip.subject for clip in galleries}
    walks = defaultdict(list)
    for clip in clips:
        if clip in galleries or clip.subject not in tested:
            walks[clip.subject].append(clip)
    peers = {}
    for subject in walks:
        circles = [set(test.people) for test in tests if subject in test.people]
        peers[subject] = sorted(set.intersection(*circles or [walks.keys() - tested]) - {subject})
        if not peers[subject]:
            raise AuditError(
                f"`targets: gallery` finds nobody for subject {subject} to imitate, who must be in "
                "all the same tests. Use fewer tests, or `targets: simulated`."
            )
    targets = {}
    for clip in clips:
        draw = random.Random(f"{seed}/{clip.id}")
        own = walks[draw.choice(peers[clip.subject])]
        targets[clip.id] = draw.choice([walk for walk in own if walk.view == clip.view] or own)
    return targets
