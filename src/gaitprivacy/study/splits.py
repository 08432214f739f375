"""Turns a study's splits into lists of clips, and refuses those that would mislead."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from gaitprivacy.core.clips import Clip, overlapping
from gaitprivacy.core.errors import raise_all
from gaitprivacy.core.schema import suggest
from gaitprivacy.core.source import natural_order
from gaitprivacy.study.blocks import occasions
from gaitprivacy.study.document import Document, Place, normal_id
from gaitprivacy.study.model import Folds, Partition, Protocol, Split, Test, Training


@dataclass(frozen=True)
class TestClips:
    gallery: list[Clip]
    probes: list[Clip]
    protocol: Protocol

    @cached_property
    def people(self) -> list[str]:
        return list(dict.fromkeys(clip.subject for clip in self.gallery))


@dataclass(frozen=True)
class Fold:
    """People to train on and tests. A fixed split is a single fold."""

    train: list[Clip]
    tests: dict[str, TestClips]

    @property
    def has_labels(self) -> bool:
        """Whether there is a class to learn, and somewhere to test it."""
        return len({clip.label for clip in self.train} - {""}) > 1 and bool(self.labelled_tests())

    def labelled_tests(self) -> list[Clip]:
        known = set(self.train)
        tested = (clip for test in self.tests.values() for clip in test.gallery + test.probes)
        return [clip for clip in dict.fromkeys(tested) if clip.label and clip not in known]


POOLED = "pooled"  # the one test of a cross-validation


def resolve_splits(
    splits: dict[str, Split | Folds | Partition], clips: list[Clip], document: Document
) -> dict[str, list[Fold]]:
    resolver = _Resolver(clips, document)
    resolved = {name: resolver.resolve(split, ("splits", name)) for name, split in splits.items()}
    raise_all(list(dict.fromkeys(resolver.problems)))
    return resolved


class _Resolver:
    def __init__(self, clips: list[Clip], document: Document) -> None:
        self.clips, self.document = clips, document
        self.subjects = dict.fromkeys(clip.subject for clip in clips)
        self.scenes = dict.fromkeys(clip.scene for clip in clips)
        self.walks = dict.fromkeys(f"{clip.scene}/{clip.walk}" for clip in clips)
        self.problems: list[str] = []

    def resolve(self, split: Split | Folds | Partition, place: Place) -> list[Fold]:
        if isinstance(split, Folds):
            return self.folds(split, place)
        if isinstance(split, Split):
            return [self.split(split, place)]
        try:
            lists = json.loads(Path(split.partition).expanduser().read_bytes())
            shared = split.model_dump(include={"gallery", "probe", "protocol"})
            train, test = (
                Training(subjects=lists["TRAIN_SET"]),
                Test(subjects=lists["TEST_SET"], **shared),
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = getattr(error, "strerror", "it needs the lists of ids TRAIN_SET and TEST_SET")
            self._report((*place, "partition"), f"{split.partition} cannot be used: {cause}.")
            return []
        return [self.split(Split(train=train, tests={"unseen": test}), place)]

    def folds(self, split: Folds, place: Place) -> list[Fold]:
        """People are dealt out in turn, in the order of their ids."""
        people = sorted(split.subjects or self.subjects, key=natural_order)
        if len(people) < 2 * split.folds:
            problem = f"{len(people)} people leave fewer than two in a fold. Use fewer folds."
            self._report((*place, "folds"), problem)
            return []
        if split.gallery is None:
            return self._chosen_folds(split, people, place)
        shared = split.model_dump(include={"gallery", "probe", "protocol"})
        folds = []
        for tested in (people[fold :: split.folds] for fold in range(split.folds)):
            train = Training(subjects=tuple(sorted(set(people) - set(tested))))
            test = Test(subjects=tuple(tested), **shared)
            folds.append(self.split(Split(train=train, tests={POOLED: test}), place))
        return folds

    def _chosen_folds(self, split: Folds, people: list[str], place: Place) -> list[Fold]:
        """Whoever cannot be tested is trained on in every fold."""
        clips, least = self._select(place, tuple(people), "gallery", None), 2 * split.folds
        gallery, probes = _by_scene(clips)
        if len({clip.subject for clip in probes}) < least:
            gallery, probes = _by_halves(clips)
        people = sorted({clip.subject for clip in probes}, key=natural_order)
        if len(people) < least:
            problem = f"{len(people)} people have more than one walk, and a test needs {least}."
            self._report(place, f"{problem} Give all of a person's walks the same subject.")
            return []
        folds = []
        for tested in (people[fold :: split.folds] for fold in range(split.folds)):
            own = set(tested)
            train = [clip for clip in clips if clip.subject not in own]
            known, asked = ([c for c in side if c.subject in own] for side in (gallery, probes))
            self._check(
                tuple(tested), train, test := TestClips(known, asked, split.protocol), place
            )
            folds.append(Fold(train, {POOLED: test}))
        return folds

    def split(self, split: Split, place: Place) -> Fold:
        before = len(self.problems)
        train = self._select((*place, "train"), split.train.subjects, "scenes", split.train.scenes)
        if len(self.problems) == before:
            self._require_everyone((*place, "train"), split.train.subjects, train, "to train on")
        if len(split.train.subjects) < 2:
            self._report((*place, "train"), "a recognizer learns from two people or more. Add one.")
        tests = {
            name: self._test(test, train, (*place, "tests", name))
            for name, test in split.tests.items()
        }
        return Fold(train, tests)

    def _test(self, test: Test, train: list[Clip], place: Place) -> TestClips:
        before = len(self.problems)
        gallery = self._select(place, test.subjects, "gallery", test.gallery)
        probes = self._select(place, test.subjects, "probe", test.probe)
        clips = TestClips(gallery, probes, test.protocol)
        if len(self.problems) == before:
            self._check(test.subjects, train, clips, place)
        return clips

    def _check(
        self, subjects: tuple[str, ...], train: list[Clip], test: TestClips, place: Place
    ) -> None:
        gallery, probes = test.gallery, test.probes
        if len(subjects) < 2:
            self._report((*place, "subjects"), "with one person every guess is right. Add more.")
        if gallery:
            self._require_everyone((*place, "gallery"), subjects, gallery, "in the gallery")
        for key, clips in (("gallery", gallery), ("probe", probes)):
            if not clips:
                self._report(
                    (*place, key),
                    f"the {key} set is empty: these people have no clip there. List other scenes.",
                )
        if shared := _shared_footage(probes, gallery):
            self._report(
                (*place, "probe"),
                f"{shared} is in both the gallery and the probes. Take it out of one of them.",
            )
        if shared := _shared_footage(probes, train):
            self._report(
                (*place, "probe"),
                f"{shared} is both a probe and training data. Test other people, or leave the "
                "probe scenes out of `train.scenes`.",
            )
        if test.protocol != "nearest" and not all(clip.view for clip in gallery + probes):
            self._report((*place, "protocol"), "this protocol needs each clip's `view`. Add it.")

    def _select(
        self, place: Place, subjects: tuple[str, ...], key: str, scenes: tuple[str, ...] | None
    ) -> list[Clip]:
        people, chosen = set(map(normal_id, subjects)), set(map(normal_id, scenes or self.scenes))
        for subject in sorted(people - self.subjects.keys()):
            fix = suggest(subject, self.subjects)
            self._report((*place, "subjects"), f"no recording has the subject {subject!r}. {fix}")
        for scene in sorted(chosen - self.scenes.keys() - self.walks.keys()):
            fix = suggest(scene, self.walks if "/" in scene else self.scenes)
            self._report((*place, key), f"no recording has the scene {scene!r}. {fix}")
        return [
            clip
            for clip in self.clips
            if clip.subject in people
            and (clip.scene in chosen or f"{clip.scene}/{clip.walk}" in chosen)
        ]

    def _require_everyone(
        self, place: Place, subjects: tuple[str, ...], clips: list[Clip], role: str
    ) -> None:
        if absent := sorted(set(map(normal_id, subjects)) - {clip.subject for clip in clips}):
            self._report(
                place,
                f"subject {', '.join(absent)} has no clip {role}. "
                "Add a scene that they appear in, or take them out of `subjects`.",
            )

    def _report(self, place: Place, problem: str) -> None:
        self.problems.append(f"{self.document.where(*place)}: {problem}")


def _by_scene(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """The gallery and the probes. A person is known from the scene of theirs that holds the most
    people, so that the gallery differs as little as it can in anything but the person."""
    scenes = dict(zip(clips, occasions(clips), strict=True))
    present = Counter(scene for _, scene in {(c.subject, scene) for c, scene in scenes.items()})
    known: dict[str, str] = {}
    for clip in sorted(clips, key=lambda c: (-present[scenes[c]], natural_order(scenes[c]))):
        known.setdefault(clip.subject, scenes[clip])
    return (
        [clip for clip in clips if scenes[clip] == known[clip.subject]],
        [clip for clip in clips if scenes[clip] != known[clip.subject]],
    )


def _by_halves(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Likewise for people who were recorded once: their earlier walks, and their later ones."""
    gallery, probes = list[Clip](), list[Clip]()
    for _, own in groupby(clips, lambda clip: clip.subject):
        walks = [list(views) for _, views in groupby(own, lambda clip: (clip.scene, clip.walk))]
        for index, views in enumerate(walks):
            (gallery if 2 * index < len(walks) else probes).extend(views)
    return gallery, probes


def _shared_footage(clips: list[Clip], others: list[Clip]) -> str:
    """Names a clip with frames that are also in one of the others, under any id.

    Two workers in one video, each picked in the sheet, are not the same footage.
    """
    for clip, other in overlapping(clips, others):
        if clip.subject == other.subject or not clip.walker or clip.walker == other.walker:
            return clip.id if other is clip else f"the footage of {clip.id} (as {other.id})"
    return ""
