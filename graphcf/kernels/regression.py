"""One small ridge regression for each node, on the ratings of its neighbours."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class Solver(NamedTuple):
    penalty: float
    root: bool  # divide a case's sum by the root of the number of neighbours that have it
    precision: float  # stop when the gradient is this share of what it is at zero
    iterations: int


@kernel
def regress(
    links: Rows, votes: Rows, width: int, cases: Rows, importance: Floats, solver: Solver
) -> tuple[Floats, Floats, int]:
    """For each row of `cases`, the weights w of the same row of `links` that minimise

        Σ_c importance_c·(case_c − Σ_v w_v·votes[v, c] / divisor_c)² + penalty·Σ w_v²

    starting from the links' own. Returns the weights, the fitted value of each case, and how
    many rows did not converge.
    """
    weights, fitted = links.data.copy(), np.zeros(len(cases.data))
    slots, unsettled = np.zeros(width, np.uint32), 0  # a case's place in its row, from 1
    for row in range(len(cases.indptr) - 1):
        first, last = cases.indptr[row], cases.indptr[row + 1]
        own = slice(links.indptr[row], links.indptr[row + 1])
        for place in range(first, last):
            slots[cases.indices[place]] = place - first + 1
        design = _design(links.indices[own], votes, slots, len(cases.data[first:last]), solver.root)
        for place in range(first, last):
            slots[cases.indices[place]] = 0
        targets = cases.data[first:last]
        unsettled += not _solve(design, targets, importance[first:last], solver, weights[own])
        _forward(design, weights[own], fitted[first:last])
    return weights, fitted, unsettled


@kernel
def _design(neighbours: Ints, votes: Rows, slots: Ints, cases: int, root: bool) -> Rows:
    """Neighbours × cases: the votes that fall on a case, over its divisor."""
    room = 1
    for neighbour in neighbours:
        room += min(len(votes.data[votes.indptr[neighbour] : votes.indptr[neighbour + 1]]), cases)
    indptr = np.zeros(len(neighbours) + 1, np.uint32)
    indices, data, end = np.empty(room, np.uint32), np.empty(room), 0
    for place, neighbour in enumerate(neighbours):
        for entry in range(votes.indptr[neighbour], votes.indptr[neighbour + 1]):
            slot = slots[votes.indices[entry]]
            indices[end], data[end] = slot - 1, votes.data[entry]
            end += slot != 0
        indptr[place + 1] = end
    if root:
        scales = np.zeros(cases)
        for entry in range(end):
            scales[indices[entry]] += 1
        for case in range(cases):
            scales[case] = 1 / np.sqrt(scales[case])
        for entry in range(end):
            data[entry] *= scales[indices[entry]]
    return Rows(indptr, indices, data)


@kernel
def _solve(
    design: Rows, targets: Floats, importance: Floats, solver: Solver, weights: Floats
) -> bool:
    """Conjugate gradients on the normal equations, in place. Returns whether they converged."""
    size, fitted = len(weights), np.empty(len(targets))
    slope, direction, bend = np.empty(size), np.zeros(size), np.empty(size)
    _backward(design, targets, importance, 0.0, weights, slope)
    enough = solver.precision**2 * _inner(slope, slope)
    _forward(design, weights, fitted)
    _backward(design, fitted, importance, solver.penalty, weights, bend)
    for link in range(size):
        slope[link] -= bend[link]
    steepness, before = _inner(slope, slope), np.inf
    for _ in range(solver.iterations):
        if steepness <= enough:
            break
        for link in range(size):
            direction[link] = slope[link] + steepness / before * direction[link]
        _forward(design, direction, fitted)
        _backward(design, fitted, importance, solver.penalty, direction, bend)
        step = steepness / _inner(direction, bend)
        for link in range(size):
            weights[link] += step * direction[link]
            slope[link] -= step * bend[link]
        steepness, before = _inner(slope, slope), steepness
        enough = max(enough, 1e-28 * before)  # nothing but rounding is left
    return steepness <= enough


@kernel
def _forward(design: Rows, weights: Floats, fitted: Floats) -> None:
    """fitted = weights @ design"""
    for case in range(len(fitted)):
        fitted[case] = 0
    for link, weight in enumerate(weights):
        for entry in range(design.indptr[link], design.indptr[link + 1]):
            fitted[design.indices[entry]] += weight * design.data[entry]


@kernel
def _backward(
    design: Rows, values: Floats, importance: Floats, penalty: float, weights: Floats, out: Floats
) -> None:
    """out = design @ (importance·values) + penalty·weights"""
    for link, weight in enumerate(weights):
        total = penalty * weight
        for entry in range(design.indptr[link], design.indptr[link + 1]):
            case = design.indices[entry]
            total += design.data[entry] * importance[case] * values[case]
        out[link] = total


@kernel
def _inner(left: Floats, right: Floats) -> float:
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place]
    return total
