"""Adaptive variation sparrow search: a minimiser for any function on a box."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import OptimizeResult
from scipy.stats import qmc

Array: TypeAlias = NDArray[Any]

Flight: TypeAlias = Generator[Array, Array, None]
"""Yields batches of points in the unit cube, and is sent their values."""

# The moves pull towards zero and take steps near 1, so birds fly in this box.
_HALF_WIDTH = 2.0


def producer_move(x: Array, rank: int, alpha: float, n_rounds: int) -> Array:
    """Drift towards the centre, as a producer does while it is safe."""
    return x * np.exp(-rank / (alpha * n_rounds))


def far_follower_move(x: Array, worst: Array, rank: int, q: float) -> Array:
    """Leave for somewhere else, as a starving follower does."""
    return q * np.exp((worst - x) / rank**2)


def near_follower_move(x: Array, producer: Array, signs: Array) -> Array:
    """Land beside the best producer."""
    return producer + np.mean(signs * np.abs(x - producer))


def scout_move(x: Array, best: Array, noise: Array) -> Array:
    """Flee from the edge of the flock to near its best bird."""
    return best + noise * np.abs(x - best)


def best_scout_move(x: Array, worst: Array, lead: float, k: float) -> Array:
    """Step away, for a best bird whose value is ``lead`` below the worst."""
    return x + k * np.abs(x - worst) / -(lead + 1e-50)


def mutation(x: Array, tau: float) -> Array:
    """Stretch a position by a draw from Student's t."""
    return x + x * tau


@dataclass(frozen=True)
class Flock:
    """The size of a flock and the shares of its roles."""

    n_birds: int
    producer_share: float
    scout_share: float
    safety_threshold: float
    mutation_rate: float

    def __post_init__(self) -> None:
        if not isinstance(self.n_birds, int | np.integer) or self.n_birds < 2:
            raise ValueError(f"n_birds must be 2 or more; got {self.n_birds!r}.")
        for name, share in vars(self).items():
            if name != "n_birds" and not 0 <= share <= 1:
                raise ValueError(f"{name} must lie in [0, 1]; got {share!r}.")

    def fly(self, n_dimensions: int, budget: int, rng: np.random.Generator) -> Flight:
        """Search without end, paced for about ``budget`` evaluations."""
        n = self.n_birds
        n_producers = max(1, round(self.producer_share * n))
        n_scouts = int(np.ceil(self.scout_share * n - 1e-9))
        n_rounds = max(1, round(budget / (n * (1 + self.mutation_rate) + n_scouts)))
        first_far = n - (n - n_producers) // 2
        x, values = np.zeros((n, n_dimensions)), np.full(n, np.inf)

        def attempt(birds: Array, moves: Sequence[Array]) -> Flight:
            """Evaluate the moves, and keep those that lead to a better point."""
            if not len(birds):
                return
            points = np.clip(moves, -_HALF_WIDTH, _HALF_WIDTH)
            found = yield (points / _HALF_WIDTH + 1) / 2
            better = (found < values[birds]) | np.isinf(values[birds])
            x[birds[better]] = points[better]
            values[birds[better]] = np.where(np.isnan(found), np.inf, found)[better]

        def produce(bird: int, rank: int, safe: bool) -> Array:
            if safe:
                return producer_move(x[bird], rank, 1 - rng.random(), n_rounds)
            return x[bird] + rng.normal()

        def follow(bird: int, rank: int, producer: int, worst: int) -> Array:
            if rank > first_far:
                return far_follower_move(x[bird], x[worst], rank, rng.normal())
            signs = rng.choice([-1, 1], n_dimensions)
            return near_follower_move(x[bird], x[producer], signs)

        def scout(bird: int, best: int, worst: int) -> Array:
            if bird != best:
                return scout_move(x[bird], x[best], rng.normal(size=n_dimensions))
            lead = values[worst] - values[best] if np.isfinite(values[worst]) else 1.0
            return best_scout_move(x[bird], x[worst], lead, rng.uniform(-1, 1))

        spread = qmc.LatinHypercube(n_dimensions, seed=rng).random(n)
        yield from attempt(np.arange(n), list((2 * spread - 1) * _HALF_WIDTH))
        round_number = 0
        while True:
            round_number += 1
            order = np.argsort(values, kind="stable")
            ranked = list(zip(order, range(1, n + 1), strict=True))
            producers, safe = order[:n_producers], rng.random() < self.safety_threshold
            moves = [produce(*bird, safe) for bird in ranked[:n_producers]]
            yield from attempt(producers, moves)

            leader = producers[values[producers].argmin()]
            moves = [follow(*bird, leader, order[-1]) for bird in ranked[n_producers:]]
            yield from attempt(order[n_producers:], moves)

            scouts = rng.choice(n, n_scouts, replace=False)
            best, worst = int(values.argmin()), int(values.argmax())
            yield from attempt(scouts, [scout(bird, best, worst) for bird in scouts])

            mutants = np.flatnonzero(rng.random(n) < self.mutation_rate)
            moves = [
                mutation(x[bird], rng.standard_t(round_number)) for bird in mutants
            ]
            yield from attempt(mutants, moves)


def sparrow_search(
    objective: Callable[[Array], float],
    bounds: Sequence[tuple[float, float]],
    *,
    n_iter: int = 200,
    n_birds: int = 10,
    producer_share: float = 0.3,
    scout_share: float = 0.8,
    safety_threshold: float = 0.8,
    mutation_rate: float = 0.5,
    random_state: int | np.random.Generator | None = None,
) -> OptimizeResult:
    """Minimise a function on a box by adaptive variation sparrow search.

    Parameters
    ----------
    objective : callable
        Takes a point and returns a number. NaN counts as the worst value.
    bounds : sequence of (low, high)
        The finite range of each coordinate.
    n_iter : int, default=200
        Number of evaluations of the objective.
    n_birds : int, default=10
        Size of the flock.
    producer_share : float, default=0.3
        Share of the birds, the best ones, that lead.
    scout_share : float, default=0.8
        Share of the birds, drawn anew each round, that scout. The paper has 0.1 to
        0.2, but only scouts explore around the best bird along each axis apart.
    safety_threshold : float, default=0.8
        Chance that the producers drift in a round, and do not jump.
    mutation_rate : float, default=0.5
        Chance that a bird mutates in a round; 0 gives plain sparrow search.
    random_state : int, Generator or None, default=None
        Seeds the flock.

    Returns
    -------
    result : scipy.optimize.OptimizeResult
        ``x`` is the best point and ``fun`` its value. ``history`` holds the best
        value after each of the ``nfev`` evaluations.

    Examples
    --------
    >>> from sklearn_tefd.model_selection import sparrow_search
    >>> def bowl(point):
    ...     return (point[0] - 3) ** 2 + (point[1] + 1) ** 2
    >>> sparrow_search(bowl, [(-5, 5), (-5, 5)], random_state=0).x.round().tolist()
    [3.0, -1.0]
    """
    box = np.asarray(bounds, dtype=float)
    if box.shape[1:] != (2,) or not np.isfinite(box).all() or (np.diff(box) < 0).any():
        raise ValueError(f"bounds must be finite (low, high) pairs; got {bounds!r}.")
    if n_iter < 1:
        raise ValueError(f"n_iter must be 1 or more; got {n_iter!r}.")
    flock = Flock(n_birds, producer_share, scout_share, safety_threshold, mutation_rate)
    flight = flock.fly(len(box), n_iter, np.random.default_rng(random_state))

    points: list[Array] = []
    values: list[float] = []
    batch = next(flight)
    while True:
        points.extend(box[:, 0] + batch[: n_iter - len(points)] * np.diff(box)[:, 0])
        values.extend([objective(point.copy()) for point in points[len(values) :]])
        if len(values) == n_iter:
            break
        batch = flight.send(np.array(values[-len(batch) :], dtype=float))

    history = np.minimum.accumulate(np.where(np.isnan(values), np.inf, values))
    best = history.argmin()
    return OptimizeResult(x=points[best], fun=history[-1], nfev=n_iter, history=history)
