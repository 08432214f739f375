"""The residual network of GaitBase, ScoNet and DeepGaitV2."""

from collections.abc import Sequence

from torch import Tensor, nn

from gaitprivacy.recognizers.silhouette.network import (
    FrameNetwork,
    Output,
    as_images,
    as_walks,
    convolution,
    initialise_norms,
    input_channels,
    strips,
)
from gaitprivacy.training.head import PartHead
from gaitprivacy.training.layers import initialise

PARTS = 16
STRIDES, FOLDED_STRIDES = (1, 2, 2, 1), (1, 2, 1, 1)  # both end at 16 rows


class Normed(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv, self.norm = conv, nn.BatchNorm2d(conv.out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, temporal: bool) -> None:
        super().__init__()
        self.first = Normed(convolution(inputs, outputs, 3, stride))
        self.second = Normed(convolution(outputs, outputs))
        changes = stride > 1 or inputs != outputs
        self.skip = Normed(convolution(inputs, outputs, 1, stride)) if changes else nn.Identity()
        self.temporal = (
            Normed(nn.Conv2d(outputs, outputs, (3, 1), 1, (1, 0), bias=False)) if temporal else None
        )

    def forward(self, x: Tensor, walks: int) -> Tensor:
        y = self.first(x).relu_()
        if self.temporal:
            # An image whose rows are the frames and whose columns are the pixels.
            series = as_walks(y, walks).flatten(3)
            series = self.temporal(series).add_(series).relu_()
            y = series.unflatten(3, y.shape[2:]).transpose(1, 2).flatten(0, 1)
        return self.second(y).add_(self.skip(x)).relu_()


class Network(FrameNetwork):
    def __init__(
        self,
        widths: Sequence[int],
        blocks: Sequence[int],
        embedding: int,
        classes: int,
        fold: bool,
        temporal: bool,
    ) -> None:
        """With `temporal`, all stages but the first also convolve over time."""
        super().__init__()
        self.fold, self.reach = fold, sum(blocks[1:]) if temporal else 0
        self.stem = Normed(convolution(input_channels(fold), widths[0]))
        self.stages = nn.ModuleList()
        for i, stride in enumerate(FOLDED_STRIDES if fold else STRIDES):
            width, timed = widths[i], temporal and i > 0
            stage = [Block(widths[max(i - 1, 0)], width, stride, timed)]
            stage += [Block(width, width, 1, timed) for _ in range(blocks[i] - 1)]
            self.stages.append(nn.ModuleList(stage))
        self.head = PartHead(widths[-1], embedding, PARTS, classes)
        initialise(self)
        initialise_norms(self)

    def reset_classifier(self, classes: int) -> None:
        self.head.reset_classifier(classes)

    def maps(self, frames: Tensor) -> list[Tensor]:
        x = self.stem(as_images(frames, self.fold)).relu_()
        for block in self.stages.modules():
            if isinstance(block, Block):
                x = block(x, len(frames))
        return [as_walks(x, len(frames))]

    def describe(self, maxima: list[Tensor]) -> Output:
        embeddings, neck, cosines = self.head(strips(maxima[0], PARTS))
        return Output(embeddings, cosines, neck)
