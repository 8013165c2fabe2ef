"""The items that a held-out answer competes with, and the paths that lead to each."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import in_place
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class Sample(NamedTuple):
    """Room for the candidates of some questions, and for the paths to them."""

    questions: Ints  # of each candidate
    items: Ints
    chances: Floats  # with which it was drawn
    answers: Floats  # its weight as an answer; 0 if it is none
    own: Ints  # its entry in the histories; -1 if the user has had nothing to do with it
    ends: Ints  # of each path: its candidate
    steps: Ints  # its entry in the histories
    links: Ints


class Proposal(NamedTuple):
    """Rough scores, none of them negative, in proportion to which candidates are drawn."""

    links: Rows
    baseline: Rows  # one row
    leads: Floats  # for each entry of the histories: its weight on links
    repeats: Floats  # and the score that it gives to its own item
    new: int  # about how many to draw of the items that are new to the user
    again: int  # and of their own


@in_place
def draw_candidates(
    histories: Rows,
    answers: Rows,
    proposal: Proposal,
    questions: Ints,
    offsets: Floats,
    scores: Floats,
    marks: Ints,
    sample: Sample,
) -> tuple[int, int]:
    """Fill `sample` by systematic sampling, and return the numbers of candidates and of paths.

    An answer that has any score is always drawn. `offsets` has a uniform number for each
    question. `scores` is two rows of zeros and `marks` three rows of -1, with a column per item.
    """
    links, baseline = proposal.links, proposal.baseline
    sums, wanted, reached, own, slots = scores[0], scores[1], marks[0], marks[1], marks[2]
    drawn = paths = 0
    for row in range(len(questions)):
        question, count, squares = questions[row], 0, 0.0
        first, last = histories.indptr[question], histories.indptr[question + 1]
        for step in range(first, last):
            source, weight = histories.indices[step], proposal.leads[step]
            own[source] = step
            squares += weight * weight
            if proposal.repeats[step] > 0:
                reached[count] = source
                count += sums[source] == 0
                sums[source] += proposal.repeats[step]
            if weight > 0:
                for link in range(links.indptr[source], links.indptr[source + 1]):
                    target = links.indices[link]
                    reached[count] = target
                    count += sums[target] == 0
                    sums[target] += weight * links.data[link]
        for entry in range(len(baseline.indices)):
            target = baseline.indices[entry]
            reached[count] = target
            count += sums[target] == 0
            sums[target] += np.sqrt(squares) * baseline.data[entry]

        is_answered, new_total, own_total = False, 0.0, 0.0
        for entry in range(answers.indptr[question], answers.indptr[question + 1]):
            wanted[answers.indices[entry]] = answers.data[entry]
            is_answered |= sums[answers.indices[entry]] > 0
        for item in reached[:count]:
            if own[item] < 0:
                new_total += sums[item]
            else:
                own_total += sums[item]
        start, position = drawn, offsets[row]
        for item in reached[: count if is_answered else 0]:
            share = proposal.new / new_total if own[item] < 0 else proposal.again / own_total
            chance = min(share * sums[item], 1.0)
            position += chance
            if position >= 1 or wanted[item] > 0:
                sample.questions[drawn], sample.items[drawn] = question, item
                sample.chances[drawn] = 1.0 if wanted[item] > 0 else chance
                sample.answers[drawn], sample.own[drawn] = wanted[item], own[item]
                slots[item] = drawn
                drawn += 1
            position -= position >= 1

        for step in range(first, last):
            source = histories.indices[step]
            own[source] = -1
            if is_answered and proposal.leads[step] > 0:
                for link in range(links.indptr[source], links.indptr[source + 1]):
                    if slots[links.indices[link]] >= 0:
                        sample.ends[paths] = slots[links.indices[link]]
                        sample.steps[paths], sample.links[paths] = step, link
                        paths += 1
        for item in reached[:count]:
            sums[item] = 0
        for item in sample.items[start:drawn]:
            slots[item] = -1
        for entry in range(answers.indptr[question], answers.indptr[question + 1]):
            wanted[answers.indices[entry]] = 0
    return drawn, paths
