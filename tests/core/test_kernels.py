import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcf.kernels.select import choose_best

few_levels = st.integers(-2, 2).map(float)


@settings(deadline=None)
@given(
    st.lists(few_levels | st.floats(-1e300, 1e300), max_size=200), st.integers(1, 30), st.randoms()
)
def test_choosing_the_best_equals_sorting(keys, k, random):
    size = len(keys)
    ties = np.array(random.sample(range(size), size), np.uint32)
    chosen = np.empty(size + 1, np.uint32)
    count = choose_best(np.array(keys), ties, size, k, np.empty(size), chosen)
    best = sorted(range(size), key=lambda place: (-keys[place], ties[place]))[:k]
    assert chosen[:count].tolist() == sorted(best)
