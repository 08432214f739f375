"""GPGait's block: graph attention with one map for a whole walk, so frame order is irrelevant."""

from torch import Tensor, nn

from gaitprivacy.recognizers.gpgaitpp.attention import GraphAttention
from gaitprivacy.training.layers import Norm, initialise, mean_over_frames


class Block(GraphAttention):
    def __init__(self, inputs: int, outputs: int, adjacency: Tensor, mask: Tensor) -> None:
        super().__init__(inputs, outputs, adjacency, mask)
        same = inputs == outputs
        self.lateral = nn.Identity() if same else nn.Linear(inputs, outputs)
        self.lateral_norm = nn.Identity() if same else Norm(outputs)
        self.initialise_entry()
        initialise(self.lateral)

    def forward(self, x: Tensor, present: Tensor | None = None) -> Tensor:
        """[N, T, V, C]; `present` [N, T, 1, 1] is 0 on frames that only pad a sequence."""
        maps = self.maps()
        scores = mean_over_frames(self.scores(x, maps), present)
        return self.attend(x, maps, scores[:, None]) + self.lateral_norm(self.lateral(x))
