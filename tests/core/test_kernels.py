import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcf.kernels.select import choose_best


@settings(deadline=None)
@given(st.integers(0, 2000), st.integers(1, 40), st.sampled_from([1, 3, 10**9]), st.integers(0))
def test_choosing_the_best_equals_sorting(size, k, levels, seed):
    rng = np.random.default_rng(seed)
    keys, ties = rng.integers(-levels, levels, size) / 7, rng.permutation(size).astype(np.uint32)
    chosen = np.empty(size + 1, np.uint32)
    count = choose_best(keys, ties, size, k, np.empty(size), chosen)
    assert chosen[:count].tolist() == sorted(np.lexsort((ties, -keys))[:k])
