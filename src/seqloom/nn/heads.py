"""Heads give each step a score for each tag, and measure those scores against what is known.

What is known is a mask of allowed tags, (batch, time, tags). One true tag is an ordinary label; several are
a partial one; and a step that allows every tag teaches nothing.
"""

import torch
from torch import Tensor, nn

from seqloom.nn.padding import reverse_rows

# No tag falls further than this behind its step's best, so a forced one cannot underflow in float32.
_DEEPEST = 30.0


class SoftmaxHead(nn.Module):
    """Each step chooses its tag alone."""

    def __init__(self, *, input_width: int, tags: int) -> None:
        super().__init__()
        self.linear = nn.Linear(input_width, tags)

    def forward(self, states: Tensor) -> Tensor:
        return self.linear(states)

    def loss(self, scores: Tensor, mask: Tensor, allowed: Tensor) -> Tensor:
        """(batch,): the negative log probability that every real step has an allowed tag."""
        by_step = scores.logsumexp(dim=-1) - scores.masked_fill(~allowed, -torch.inf).logsumexp(dim=-1)
        return torch.where(mask, by_step, 0).sum(dim=1)

    def soft_loss(self, scores: Tensor, mask: Tensor, targets: Tensor) -> Tensor:
        """(batch,): the cross-entropy against a distribution over each step's tags, such as a teacher's."""
        return -torch.where(mask, (targets * self.log_marginals(scores, mask)).sum(dim=-1), 0).sum(dim=1)

    def log_marginals(self, scores: Tensor, mask: Tensor) -> Tensor:
        """(batch, time, tags): each tag's log probability at each step."""
        return scores.log_softmax(dim=-1)


class CRFHead(SoftmaxHead):
    """A linear-chain conditional random field: one softmax over all `legal` sequences of tags.

    A sequence scores the sum of its tags' scores and of learned scores for its transitions. A row may start
    and end with any tag, because a window of a long text may start and end inside a span.
    """

    legal: Tensor

    def __init__(self, *, input_width: int, legal: Tensor) -> None:
        super().__init__(input_width=input_width, tags=len(legal))
        self.transitions = nn.Parameter(torch.zeros(legal.shape))
        self.register_buffer("legal", legal, persistent=False)

    def loss(self, scores: Tensor, mask: Tensor, allowed: Tensor) -> Tensor:
        # All sequences and the allowed ones go through the recursion together, as one batch.
        both = torch.cat([scores, scores.masked_fill(~allowed & mask[..., None], -torch.inf)])
        log_weights = _forward(both, self._moves())[1]
        everything, known = torch.where(mask.repeat(2, 1), log_weights, 0).sum(dim=1).chunk(2)
        return everything - known

    def log_marginals(self, scores: Tensor, mask: Tensor) -> Tensor:
        moves = self._moves()
        arriving = _forward(scores, moves)[0]
        leaving = _forward(reverse_rows(scores, mask), moves.T)[0]
        through = (arriving * reverse_rows(leaving, mask)).clamp(min=torch.finfo(scores.dtype).tiny)
        return (through.log() + scores).log_softmax(dim=-1)

    def _moves(self) -> Tensor:
        return self.transitions.exp() * self.legal


def _forward(scores: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
    """The forward algorithm. Gives the relative weight of arriving at each tag, (batch, time, tags), and the
    log of the factor by which each step grows the weight of all sequences, (batch, time).

    It multiplies and rescales, since one small matrix product a step is far cheaper than a log-sum-exp.
    """
    peaks = scores.detach().amax(dim=-1, keepdim=True)
    shifted = scores - peaks
    # The floor moves values only: gradients still reach a tag that lies below it.
    lift = (-_DEEPEST - shifted.detach()).clamp(min=0).nan_to_num(posinf=0)
    weights = (shifted + lift).exp().unbind(dim=1)
    arriving, totals = [torch.ones_like(weights[0])], []
    for step_weights in weights:
        reached = arriving[-1] * step_weights
        totals.append(reached.sum(dim=-1, keepdim=True))
        arriving.append(reached / totals[-1] @ moves)
    return torch.stack(arriving[:-1], dim=1), torch.cat(totals, dim=1).log() + peaks[..., 0]
