"""What a protector learns from a study's people: its surrogates, and if asked its prior."""

from pathlib import Path

import numpy as np

from gaitprivacy.anonymizers.base import Examples
from gaitprivacy.anonymizers.gaitprotector.compact_prior import train_prior
from gaitprivacy.anonymizers.gaitprotector.energy import train_label_model
from gaitprivacy.core.clips import Clip
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.rates import at_rate, usual_rate
from gaitprivacy.data.silhouettes import Silhouettes
from gaitprivacy.recognizers.base import TrainingSet
from gaitprivacy.study.settings.base import invoke
from gaitprivacy.study.settings.protectors import SurrogateFitting, surrogate_folder
from gaitprivacy.study.settings.recognizers import GEI
from gaitprivacy.study.settings.silhouette_networks import SilhouetteNetwork
from gaitprivacy.study.weights.priors import prior_folder


def fit(settings: SurrogateFitting, examples: Examples, folder: Path, hardware: Hardware) -> None:
    walks = examples.silhouettes()
    _train_surrogates(settings.surrogates, walks, folder, hardware)
    labelled = [clip for clip in walks if clip.label]
    if len({clip.label for clip in labelled}) > 1:
        labels, people = np.array([(clip.label, clip.subject) for clip in labelled]).T
        train_label_model([walks[clip] for clip in labelled], labels, people, folder)
    if settings.prior_iterations:
        place = prior_folder("fitted", folder)
        train_prior(place, list(walks.values()), hardware, settings.prior_iterations)


def _train_surrogates(
    surrogates: tuple[SilhouetteNetwork, ...],
    walks: dict[Clip, Silhouettes],
    folder: Path,
    hardware: Hardware,
) -> None:
    people, labels = np.unique([clip.subject for clip in walks], return_inverse=True)
    if len(people) < 2:
        raise AuditError(
            f"Surrogates learn from at least two people with silhouettes, and `fit` gives "
            f"{len(people)}. Add people to `fit.subjects`, or take some out of the tests."
        )
    scenes = np.unique([clip.scene for clip in walks], return_inverse=True)[1]
    for number, surrogate in enumerate(surrogates):
        fps = surrogate.checkpoint_fps or usual_rate(walks.values())
        steady = [at_rate(walk, fps) for walk in walks.values()]
        data = TrainingSet(steady, labels, scenes, number, surrogate_folder(folder, number), fps)
        invoke(surrogate).train(data, hardware)
    data = TrainingSet(list(walks.values()), labels, scenes, 0, surrogate_folder(folder, "shape"))
    invoke(GEI()).train(data, hardware)
