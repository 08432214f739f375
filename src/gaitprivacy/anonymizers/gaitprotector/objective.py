"""What both protectors minimise for each piece of a clip.

To the surrogates, the released mask is to be near the target and far from the source. It is still
to overlap the source, to have no longer an outline, and to show the same `label`.
"""

from functools import cached_property

import torch
from torch import Tensor

from gaitprivacy.anonymizers.base import Setup
from gaitprivacy.anonymizers.gaitprotector.energy import measured, turned
from gaitprivacy.anonymizers.gaitprotector.masks import binary, iou, outline, posture
from gaitprivacy.anonymizers.gaitprotector.pieces import Piece, rate
from gaitprivacy.anonymizers.gaitprotector.surrogates import Surrogate, load_surrogates
from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.settings.protectors import AgainstSurrogates

LABEL = 0.5  # the weight of moving the classes' scores, as a share of how far apart they are
PULL = 10  # the weight of overlap that is lost beyond the setting
RAGGED = 3  # the weight of outline beyond the source's, as a share of that


class Objective:
    def __init__(self, settings: AgainstSurrogates, piece: Piece, setup: Setup) -> None:
        self.settings, self.piece = settings, piece
        self.surrogates = load_surrogates(settings.surrogates, setup)
        self.original = (piece.frames > 0.5).float()
        self.latest = self.original.clone()  # each frame as it was last seen

        self.rhythm, source = measured(piece.source, piece.device)
        rhythm, target = measured(piece.target, piece.device)
        self.label = self.surrogates.label if settings.utility else None
        if self.label:
            self.scores = self.label.scores(source, self.rhythm)
            # The target as they would look if they walked the way that the source does.
            target += self.label.look(source, self.rhythm) - self.label.look(target, rhythm)
        self.origin = self.surrogates.shape.origin(self.rhythm.view)
        self.shapes = [self.surrogates.shape(images, self.origin) for images in (source, target)]

    def __call__(self, logits: Tensor, window: slice) -> Tensor:
        """For the masks that are positive in `logits`, [frames of the window, 64, 64]."""
        masks, source = binary(logits), self.piece.source
        terms = [
            self._way_to_go(embed(masks, source.heads_left, rate(source)), *ends)
            for embed, *ends in self._networks
        ]
        return torch.stack(terms).mean() + self.without_networks(masks, window)

    def without_networks(self, masks: Tensor, window: slice) -> Tensor:
        """The terms that cost little."""
        settings, original = self.settings, self.original[window]
        # Energy images are of the whole piece, and the window's gradient stands in for all of it.
        self.latest[window] = masks.detach()
        whole = self.latest.clone()
        whole[window] += (masks - masks.detach()) * (len(whole) / len(masks))
        images = self.rhythm.images(whole)
        shape = self.surrogates.shape(images, self.origin)
        loss = settings.shape * self._way_to_go(shape, *self.shapes)
        loss = loss + PULL * (settings.overlap - iou(masks, original).mean()).relu()
        loss = loss + RAGGED * (outline(masks) / outline(original).clamp(min=1) - 1).relu()
        if self.label:
            moved = self.label.scores(images, self.rhythm) - self.scores
            loss = loss + LABEL * settings.utility * moved.std() / (self.scores.std() + 1)
        if settings.posture:
            loss = loss + settings.posture * (posture(masks) - posture(original)).abs().mean()
        if not loss.isfinite():
            raise AuditError(
                "The protector's loss is not finite, so the walk would not be protected. Lower "
                "`step`, or set `precision: float32`."
            )
        return loss

    @cached_property
    def _networks(self) -> list[tuple[Surrogate, Tensor, Tensor]]:
        """Each with its embeddings of the source and the target."""
        piece, left = self.piece, self.piece.source.heads_left
        target = torch.tensor(piece.target.frames, device=piece.device) / 255
        target = target if piece.target.heads_left == left else turned(target)
        return [
            (
                embed,
                embed(piece.frames, left, rate(piece.source)),
                embed(target, left, rate(piece.target)),
            )
            for embed in self.surrogates.networks
        ]

    def _way_to_go(self, seen: Tensor, source: Tensor, target: Tensor) -> Tensor:
        """In units of the whole way, so that every surrogate counts alike."""
        near = self.settings.impersonation * _distance(seen, target)
        far = self.settings.obfuscation * _distance(seen, source)
        return (near - far) / _distance(source, target).clamp(min=1e-3)


def _distance(embedding: Tensor, other: Tensor) -> Tensor:
    """The one that recognizers match by."""
    return (embedding - other).norm(dim=0).mean()
