import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_tefd.model_selection import _sparrow as moves
from sklearn_tefd.model_selection import sparrow_search


def test_worked_vectors():
    x, best, worst = np.array([[2.0, -1], [1, 1], [-3, 4]])
    for found, expected in [
        (moves.producer_move(x, 2, 0.5, 20), (1.637462, -0.818731)),
        (moves.far_follower_move(x, worst, 8, 0.5), (0.462424, 0.540629)),
        (moves.near_follower_move(x, best, np.array([1, -1])), (0.5, 0.5)),
        (moves.scout_move(x, best, np.array([0.5, -1])), (1.5, -1)),
        (moves.mutation(x, -0.4), (1.2, -0.6)),
        (moves.best_scout_move(best, worst, 0.12 - 0.10, 0.5), (-99, -74)),
    ]:
        assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("optimum", [(0.8, 0.25), (0.1, 0.7), (0.2, 0.85, 0.6)])
def test_beats_random_search_off_the_centre_and_the_diagonal(optimum):
    def bowl(points):
        return ((points - optimum) ** 2).sum(axis=-1)

    box = [(0, 1)] * len(optimum)
    ours = [sparrow_search(bowl, box, n_iter=80, random_state=s).fun for s in range(40)]
    random = bowl(np.random.default_rng(0).random((400, 80, len(box)))).min(axis=1)
    assert np.median(ours) < np.median(random) / 1.5


@pytest.mark.parametrize("n_iter", [1, 7, 53])
def test_keeps_to_the_budget_and_the_box_through_nans(n_iter):
    seen = []

    def objective(point):
        seen.append(point)
        return np.nan if len(seen) % 3 == 2 else point.sum()

    result = sparrow_search(
        objective, [(2, 3), (-9, -8)], n_iter=n_iter, random_state=0
    )
    assert len(seen) == len(result.history) == n_iter
    assert ((np.array(seen) >= [2, -9]) & (np.array(seen) <= [3, -8])).all()
    assert result.fun == result.x.sum() == result.history.min()


@pytest.mark.parametrize("bounds", [[], [(1, 0)], [(0, np.inf)], [0, 1]])
def test_bad_bounds(bounds):
    with pytest.raises(ValueError, match="bounds"):
        sparrow_search(np.sum, bounds)
