import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqloom.text.windows import Windows, group_by_length

lengths = st.lists(st.integers(0, 90), max_size=8)


@given(lengths, st.integers(0, 5), st.integers(1, 9))
def test_middles_hold_each_token_once_with_context_from_its_own_text(sizes, margin, middle):
    bounds = np.cumsum([0, *sizes])
    windows = Windows(bounds, size=middle + 2 * margin, margin=margin)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    answered = []
    for group in group_by_length(windows.lengths, 40):
        batch = windows.batch(group)
        assert batch.positions.shape[1] <= middle + 2 * margin
        for positions, mask, kept in zip(batch.positions, batch.mask, batch.middle, strict=True):
            (text,) = set(owner[positions])
            assert positions[0] <= max(bounds[text], positions[kept][0] - margin)
            assert positions[mask][-1] >= min(bounds[text + 1] - 1, positions[kept][-1] + margin)
            answered += positions[kept].tolist()
    assert sorted(answered) == list(range(sum(sizes)))


@given(lengths, st.integers(1, 200))
def test_groups_keep_to_the_budget_and_hold_every_item_that_has_tokens(sizes, budget):
    sizes = np.array(sizes, dtype=np.intp)
    groups = group_by_length(sizes, budget)
    assert all(len(group) == 1 or len(group) * sizes[group].max() <= budget for group in groups)
    assert sorted(item for group in groups for item in group) == np.flatnonzero(sizes).tolist()
