"""A head that scores every token of a vocabulary, and a cheaper loss for a large one."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class VocabularyHead(nn.Module):
    """Logits for the next token. If `tied`, each token is scored by its own input vector (Press and Wolf, 2017)."""

    def __init__(self, *, input_width: int, table_width: int, vocabulary: int, tied: bool) -> None:
        super().__init__()
        self.resize = nn.Linear(input_width, table_width) if tied and input_width != table_width else nn.Identity()
        self.weight = None if tied else nn.Parameter(torch.zeros(vocabulary, input_width))
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def forward(self, states: Tensor, table: Tensor) -> Tensor:
        return functional.linear(self.resize(states), table if self.weight is None else self.weight, self.bias)

    def loss(self, states: Tensor, table: Tensor, targets: Tensor, chances: Tensor | None = None) -> Tensor:
        """Cross-entropy, summed over `states`, which is (steps, width).

        With `chances`, only the targets and a random draw of the other tokens are scored. A token drawn at one chance
        in five stands for five, so the softmax's denominator is right on average.
        """
        if chances is None:
            return functional.cross_entropy(self(states, table), targets, reduction="sum")
        chances = chances.index_fill(0, targets, 1)
        drawn = (torch.rand_like(chances) < chances).nonzero()[:, 0]
        rows = (table if self.weight is None else self.weight).index_select(0, drawn)
        logits = functional.linear(self.resize(states), rows, self.bias[drawn] - chances[drawn].log())
        return functional.cross_entropy(logits, torch.searchsorted(drawn, targets), reduction="sum")
