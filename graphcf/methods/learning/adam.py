"""The optimiser that trains the factors."""

import numpy as np

from graphcf.types import Floats


class Adam:
    """Adam, with decay rates of 0.9 and 0.99. It changes the parameters in place."""

    def __init__(self, parameters: list[Floats]) -> None:
        self.parameters, self.steps = parameters, 0
        self.means = [np.zeros_like(values) for values in parameters]
        self.squares = [np.zeros_like(values) for values in parameters]

    def step(self, gradients: list[Floats], rates: list[float]) -> None:
        self.steps += 1
        unbiased = (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        state = zip(self.parameters, self.means, self.squares, gradients, rates, strict=True)
        for values, mean, square, gradient, rate in state:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            values -= rate * unbiased * mean / (np.sqrt(square) + 1e-6)
