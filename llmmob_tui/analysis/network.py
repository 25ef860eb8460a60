"""A small neural network that learns to pick one item of each group.

It has one hidden layer, and is fitted by Adam on the cross-entropy of a softmax over each group.
Scikit-learn has no such loss, and importing it alone costs more time and memory than this fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.support import progress

_HIDDEN_UNITS = 16
_STEPS = 800
_LEARNING_RATE = 0.02
_MOMENTUM, _MEMORY = 0.9, 0.99


class Batch(NamedTuple):
    inputs: Floats
    """One row an item. A group's items are together."""
    sizes: Ints
    chosen: Mask


@dataclass(frozen=True, eq=False)
class Network:
    first: Floats
    bias: Floats
    second: Floats

    def hidden(self, inputs: Floats) -> Floats:
        hidden: Floats = inputs @ self.first
        hidden += self.bias
        return np.maximum(hidden, 0, out=hidden)

    def scores(self, inputs: Floats) -> Floats:
        return self.hidden(inputs) @ self.second

    def gradients(self, batch: Batch) -> list[Floats]:
        hidden, starts = self.hidden(batch.inputs), np.cumsum(batch.sizes) - batch.sizes
        scores = hidden @ self.second
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), batch.sizes))
        error = odds / np.repeat(np.add.reduceat(odds, starts), batch.sizes) - batch.chosen
        active = (hidden > 0).astype(np.float32)
        first = (batch.inputs.T * error) @ active
        return [first * self.second, (error @ active) * self.second, error @ hidden]


def fit_network(batches: Sequence[Batch], rng: np.random.Generator, activity: str) -> Network:
    """The batches' inputs are standardised in place. The network takes inputs as they were."""
    count = sum(len(batch.inputs) for batch in batches)
    mean = sum(batch.inputs.sum(axis=0) for batch in batches) / np.float32(count)
    variance = sum(((batch.inputs - mean) ** 2).sum(axis=0) for batch in batches) / count
    spread = np.where(variance > 1e-6, np.sqrt(variance), 1).astype(np.float32)
    for batch in batches:
        batch.inputs[:] = (batch.inputs - mean) / spread
    shapes = (len(spread), _HIDDEN_UNITS), (_HIDDEN_UNITS,), (_HIDDEN_UNITS,)
    weights = [rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]
    moments = [(np.zeros_like(own), np.zeros_like(own)) for own in weights]
    network, order = Network(*weights), rng.permutation(len(batches))
    for step in range(_STEPS):
        progress.report(activity, step / _STEPS)
        rate = _LEARNING_RATE * (1 - step / _STEPS) * (1 - _MEMORY ** (step + 1)) ** 0.5
        gradients = network.gradients(batches[order[step % len(order)]])
        for own, (speed, square), gradient in zip(weights, moments, gradients, strict=True):
            speed += (1 - _MOMENTUM) * (gradient - speed)
            square += (1 - _MEMORY) * (gradient**2 - square)
            own -= rate * speed / (np.sqrt(square) + 1e-8)
    first = network.first / spread[:, None]
    return Network(first, network.bias - mean @ first, network.second)
