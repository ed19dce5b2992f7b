import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import Bounds
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.preprocessing import scale

from sklearn_tefd.model_selection import _sparrow as moves
from sklearn_tefd.model_selection import sparrow_search
from sklearn_tefd.model_selection._surrogate import Surrogate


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


@pytest.mark.parametrize("n_dimensions", [2, 5])
def test_proposals_beat_moves_made_as_drawn(n_dimensions):
    def error(seed, **settings):
        optimum = np.random.default_rng(seed).uniform(0.1, 0.9, n_dimensions)
        return sparrow_search(
            lambda point: ((point - optimum) ** 2).sum(),
            [(0, 1)] * n_dimensions,
            n_iter=80,
            random_state=seed,
            **settings,
        ).fun

    chosen = np.median([error(seed) for seed in range(15)])
    assert chosen < np.median([error(seed, n_proposals=1) for seed in range(15)]) / 2


def test_only_the_order_of_the_values_guides_the_choice():
    rng = np.random.default_rng(0)
    known, values, new = rng.random((30, 3)), rng.normal(size=30), rng.random((9, 3))
    plain, warped = Surrogate(3), Surrogate(3)
    plain.learn(known, values)
    warped.learn(known, np.where(values == values.max(), np.inf, 1e9 * np.exp(values)))
    assert_allclose(plain.promise(new), warped.promise(new))


def test_the_surrogate_is_a_gaussian_process():
    rng = np.random.default_rng(0)
    known, new = rng.random((20, 4)), rng.random((9, 4))
    surrogate = Surrogate(4)
    surrogate.learn(known, np.arange(20.0))
    kernel = Matern(0.09 * 2 * np.sqrt(3), nu=1.5)
    peer = GaussianProcessRegressor(kernel, alpha=0.05, optimizer=None)
    mean, doubt = peer.fit(known, scale(np.arange(20)[::-1] ** 2)).predict(new, True)
    assert_allclose(surrogate.promise(new), mean + 2 * doubt)


def test_the_surrogate_keeps_the_best_in_bounded_memory():
    surrogate = Surrogate(1)
    for value in range(1000):
        surrogate.learn(np.array([[value / 1000]]), np.array([value]))
    assert len(surrogate.values) <= 150
    assert {0, 999} <= set(surrogate.values)


@pytest.mark.parametrize("make", [int, np.random.RandomState, np.random.default_rng])
def test_every_kind_of_seed_repeats(make):
    one, other = (
        sparrow_search(np.sum, [(0, 1)] * 3, n_iter=12, random_state=make(3))
        for _ in "12"
    )
    assert_allclose(one.history, other.history)


def test_scipys_conventions_are_understood():
    result = sparrow_search(lambda x: (x - 1) ** 2, Bounds([-5], [5]), n_iter=60)
    assert result.x == pytest.approx([1], abs=0.05)
    with pytest.raises(ValueError, match="one number"):
        sparrow_search(np.square, [(0, 1), (0, 1)])
