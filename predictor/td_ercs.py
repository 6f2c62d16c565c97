"""TD-ERCS, the chaotic map from which the silicone paper draws its bootstrap rows (its equations 1 to 7)."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from predictor.arrays import Rows


def orbit(mu: float, x: float, alpha: float, delay: int) -> Iterator[tuple[float, float]]:
    """Yield the points where a ray meets the ellipse x² + (y/μ)² = 1, reflected on the tangent of `delay` hits ago.

    The paper's (2) has a stray k in its denominator; the law of reflection gives 1 + 2kk′ − k′².
    """
    y = mu * math.sqrt(1 - x * x)
    tangents = deque([-x / y * mu**2], maxlen=delay)
    k = -(math.tan(alpha) + tangents[0]) / (1 - tangents[0] * math.tan(alpha))
    while True:
        previous = x
        x = -(2 * k * y + x * (mu**2 - k * k)) / (mu**2 + k * k)
        y += k * (x - previous)
        yield x, y
        t = tangents[0] if len(tangents) == delay else tangents[-1]
        k = (2 * t - k + k * t * t) / (1 + 2 * k * t - t * t)
        tangents.append(-x / y * mu**2)


def integers(high: int, count: int, seed: int = 0) -> Rows:
    """Return `count` uniform random integers below `high`. The seed sets the map's μ, x₀ and α."""
    mu, start, alpha = np.random.default_rng(seed).uniform([0.3, -0.9, 0.2], [0.9, 0.9, 1.4]).tolist()
    x = np.array([point[0] for point in islice(orbit(mu, start, alpha, delay=2), count)])
    # x crowds towards the ends of the ellipse, but its digits from the seventh on are uniform.
    return np.array(np.abs(x) * 1e6 % 1 * high, dtype=np.intp)
