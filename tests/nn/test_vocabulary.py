import pytest
import torch

from seqloom.nn.vocabulary import VocabularyHead


@pytest.mark.parametrize("tied", [True, False])
def test_a_sampled_softmax_has_the_full_denominator_on_average(tied):
    torch.manual_seed(0)
    head = VocabularyHead(input_width=5, table_width=8, vocabulary=60, tied=tied).requires_grad_(False)
    for weight in head.parameters():
        weight.normal_(std=0.3)
    state, table, target = torch.randn(1, 5), torch.randn(60, 8) / 3, torch.tensor([41])
    # The exponential of the loss is the denominator over the target's own term.
    full = 1 / head(state, table).softmax(dim=1)[0, 41]
    drawn = torch.stack([head.loss(state, table, target, torch.linspace(1, 0.1, 60)).exp() for _ in range(2000)])
    assert head.loss(state, table, target).exp() == pytest.approx(float(full), rel=1e-5)
    assert drawn.mean() == pytest.approx(float(full), rel=0.02)
    assert drawn.std() > 0.05 * full
