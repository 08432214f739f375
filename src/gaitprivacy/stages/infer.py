"""How well the sheet's `attributes` can be inferred, before and after each anonymizer.

People are dealt into folds, and each fold is answered by a model that was trained on the others.
"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from gaitprivacy.core import layout
from gaitprivacy.core.attacks import CONTROL
from gaitprivacy.core.clips import ORIGINAL, Clip
from gaitprivacy.core.domains import Frames
from gaitprivacy.core.tables import Row, write_rows
from gaitprivacy.data.formats.poses import Poses, read_poses
from gaitprivacy.data.formats.silhouettes import read_silhouettes
from gaitprivacy.data.rates import at_rate, usual_rate
from gaitprivacy.data.walks import LOADERS
from gaitprivacy.nn.matching import group_means
from gaitprivacy.recognizers.classifiers import discriminant
from gaitprivacy.recognizers.classifiers.linear import describe
from gaitprivacy.stages.judge.shuffles import interval
from gaitprivacy.study.attributes import MIN_PEOPLE, Attribute

if TYPE_CHECKING:
    from gaitprivacy.core.hardware import Hardware
    from gaitprivacy.study.plan.tasks import InferTask

FOLDS = 5
LEVELS = 0.1, 0.5, 0.9  # quantiles

Features = dict[Clip, list[np.ndarray]]  # groups, for the clips that have a walk


def run(task: InferTask, hardware: Hardware) -> None:
    rows = []
    for sees in task.modalities:
        features = {domain: _features(task.clips, sees, domain) for domain in task.domains}
        for (name, attribute), trained in product(task.attributes.items(), task.domains):
            clips = [clip for clip in task.clips if clip.id in attribute.values]
            tested = features if trained == ORIGINAL else {trained: features[trained]}
            answers = cross_validated(attribute, clips, features[trained], tested)
            for domain, own in answers.items():
                attack = (
                    CONTROL if domain == ORIGINAL else "retrained" if domain == trained else "naive"
                )
                columns = {"attribute": name, "anonymizer": domain, "sees": sees, "attack": attack}
                columns["measure"] = "mean_error" if attribute.is_number else "balanced_accuracy"
                rows += [
                    columns
                    | {"pooled": pooled, "lost_clips": len(clips) - len(own)}
                    | measure(attribute, own, pooled)
                    for pooled in (False, True)[: 1 + attribute.is_personal]
                ]
    with task.output.write() as path:
        write_rows(path, {"attributes": rows})


def _features(clips: list[Clip], sees: str, domain: str) -> Features:
    """The label classifier's, and what that leaves out: size, place, time and confidences."""
    if not (walks := LOADERS[sees](clips, Frames(domain))):
        return {}
    fps = usual_rate(walks.values())
    movement = describe([at_rate(walk, fps) for walk in walks.values()])
    features = {}
    for index, (clip, walk) in enumerate(walks.items()):
        found = (
            read_poses(layout.poses(domain, clip))
            if sees == "poses"
            else read_silhouettes(layout.silhouettes(domain, clip))
        )
        rows = found.walker_rows()
        box = found.box[rows := rows[rows >= 0]]
        seconds = np.log([np.ptp(walk.times) + 1e-3, np.ptp(found.video.times) + 1e-3])
        own = [np.r_[_size(box[:, :2], box[:, 2:]), seconds]]
        if isinstance(found, Poses):
            points = walk.joints[..., :2]
            own += [_size(points.min(1), points.max(1)), found.joints[rows, :, 2].mean(0)]
        features[clip] = [np.nan_to_num(g) for g in (*own, *(group[index] for group in movement))]
    return features


def _size(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """From opposite corners [T, 2]. With the feet's place, a linear model undoes perspective."""
    sides = np.log(np.maximum(last - first, 1))
    feet = np.quantile(last[:, 1], LEVELS)
    return np.r_[np.quantile(sides, LEVELS, axis=0).ravel(), feet, feet**2]


def cross_validated(
    attribute: Attribute, clips: list[Clip], training: Features, tested: dict[str, Features]
) -> dict[str, dict[Clip, np.ndarray]]:
    """By domain, each clip's scores: its number, or one for each class. Too few people with a
    usable walk to learn from give none."""
    answers: dict[str, dict[Clip, np.ndarray]] = {domain: {} for domain in tested}
    if len({clip.subject for clip in clips if clip in training}) < MIN_PEOPLE:
        return answers
    values = attribute.values
    # In order of value, so that every fold gets some of each class.
    people = dict.fromkeys(clip.subject for clip in sorted(clips, key=lambda clip: values[clip.id]))
    folds = {subject: index % FOLDS for index, subject in enumerate(people)}
    width = 1 if attribute.is_number else len(set(values.values()))
    for fold in range(FOLDS):
        known = [clip for clip in clips if folds[clip.subject] != fold and clip in training]
        model = discriminant.fit(
            _stacked(training, known),
            np.array([values[clip.id] for clip in known]),
            np.array([clip.subject for clip in known]),
            attribute.is_number,
        )
        for domain, features in tested.items():
            if asked := [c for c in clips if folds[c.subject] == fold and c in features]:
                scores = np.full((len(asked), width), -np.inf)
                scores[:, model.classes] = model.scores(_stacked(features, asked))
                answers[domain] |= zip(asked, scores, strict=True)
    return answers


def _stacked(features: Features, clips: list[Clip]) -> list[np.ndarray]:
    return [np.stack(group) for group in zip(*(features[clip] for clip in clips), strict=True)]


def measure(attribute: Attribute, answers: dict[Clip, np.ndarray], pooled: bool) -> Row:
    """People count equally, and the 95 % interval is over them. A lost clip is left out."""
    names, people = np.unique([clip.subject for clip in answers], return_inverse=True)
    truth = np.array([attribute.values[clip.id] for clip in answers])
    if len(names) < MIN_PEOPLE or len(set(truth)) < 2:
        return {"people": len(names)}
    scores = np.stack(list(answers.values()))
    scores = group_means(scores, people) if pooled else scores
    if attribute.is_number:
        values = _errors(scores[:, 0], truth, people)
    else:
        values = _accuracy(scores.argmax(1), truth, people, scores.shape[1])
    return values | {"people": len(names)}


def _errors(answers: np.ndarray, truth: np.ndarray, people: np.ndarray) -> Row:
    """Guessing is to answer the mean every time. The two are compared person by person."""
    clips = np.bincount(people)
    mean = np.average(truth, weights=1 / clips[people])
    errors, guessing = (np.bincount(people, np.abs(own - truth)) / clips for own in (answers, mean))

    def reach(values: np.ndarray) -> float:
        return stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))

    error, gain = float(errors.mean()), guessing - errors
    return {
        "value": error,
        "low": max(error - reach(errors), 0),
        "high": error + reach(errors),
        "chance": float(guessing.mean()),
        "inferred": bool(gain.mean() > reach(gain)),
    }


def _accuracy(answers: np.ndarray, truth: np.ndarray, people: np.ndarray, classes: int) -> Row:
    """Classes count equally too, so a small one widens the interval."""
    _, cell, clips = np.unique(
        np.c_[people, truth], axis=0, return_inverse=True, return_counts=True
    )
    weights = 1 / clips[cell]
    for label in set(truth):
        weights[truth == label] /= weights[truth == label].sum() * len(set(truth))
    accuracy = weights @ (answers == truth)
    low, high = interval(float(accuracy), np.array(1 / (np.bincount(people, weights) ** 2).sum()))
    return {
        "value": float(accuracy),
        "low": float(low),
        "high": float(high),
        "chance": 1 / classes,
        "inferred": bool(low > 1 / classes),
    }
