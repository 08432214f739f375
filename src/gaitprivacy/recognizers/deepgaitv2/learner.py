"""How DeepGaitV2 learns: as GaitBase does, but on frames in their order."""

import torch
from torch import Tensor

from gaitprivacy.recognizers.gaitbase.learner import GaitBaseLearner


class DeepGaitV2Learner(GaitBaseLearner):
    ordered = temporal = True
    slack = 4

    def augmented(self, batch: Tensor) -> Tensor:
        from gaitprivacy.recognizers.silhouette.augment import TILT_MIRROR_AND_ROTATE

        return torch.stack([TILT_MIRROR_AND_ROTATE(walk) for walk in batch])
