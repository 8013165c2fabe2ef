"""A network with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from graphcf.model.storage import stored
from graphcf.types import Floats


@stored("Network")
@dataclass(frozen=True, eq=False)
class Network:
    """outputs = [relu(x · hidden), x] · output, where x is the standardised input and a 1.

    It starts with outputs of 0. Training changes `hidden` and `output` in place.
    """

    mean: Floats
    spread: Floats
    hidden: Floats
    output: Floats

    @classmethod
    def start(cls, inputs: Floats, width: int, outputs: int, rng: np.random.Generator) -> "Network":
        """An untrained network for inputs such as these."""
        size, spread = inputs.shape[1] + 1, inputs.std(axis=0, dtype=np.float64)
        return cls(
            mean=inputs.mean(axis=0, dtype=np.float64).astype(inputs.dtype),
            spread=np.where(spread > 1e-5, spread, np.inf).astype(inputs.dtype),
            hidden=(rng.standard_normal((size, width)) / np.sqrt(size)).astype(inputs.dtype),
            output=np.zeros((width + size, outputs), inputs.dtype),
        )

    def __call__(self, inputs: Floats) -> Floats:
        return self.forward(self.standardised(inputs))[0]

    def standardised(self, inputs: Floats) -> Floats:
        """The inputs as `forward` takes them. Values far beyond those of training are clipped."""
        found = np.ones((len(inputs), len(self.hidden)), self.hidden.dtype)
        np.clip((inputs - self.mean) / self.spread, -8, 8, out=found[:, :-1])
        return found

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The outputs and the hidden layer."""
        layer, width = inputs @ self.hidden, self.hidden.shape[1]
        np.maximum(layer, 0, out=layer)
        return layer @ self.output[:width] + inputs @ self.output[width:], layer

    def backward(self, inputs: Floats, layer: Floats, slopes: Floats) -> list[Floats]:
        """The gradients of `hidden` and `output`, from those of the outputs."""
        slopes = slopes.astype(inputs.dtype, copy=False)
        inner = slopes @ self.output[: layer.shape[1]].T
        inner *= layer > 0
        return [inputs.T @ inner, np.vstack([layer.T @ slopes, inputs.T @ slopes])]
