"""Questions in batches, each with a sample of the items that compete with its answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcf.kernels.sampling import Proposal, Sample, draw_candidates
from graphcf.methods.learning.objective import Batch
from graphcf.methods.learning.questions import Questions
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sampler:
    questions: Questions
    step_priors: Floats  # for each entry of the histories: its weight on links and on repeats
    proposal: Proposal
    weights: Floats  # of each question
    rng: np.random.Generator

    def batch(self, group: Ints) -> Batch | None:
        """None if no path leads to any answer. Its `links` are places among the proposal's."""
        questions, histories = self.questions, self._histories
        group, copies = np.unique(group, return_counts=True)
        sample = self._draw(group)
        if not len(sample.items):
            return None
        asked, rows = np.unique(sample.questions, return_inverse=True)
        indptr, entries = histories.locate(asked)
        entries = np.r_[entries]
        is_used = histories.data[entries] > 0
        is_used[entries.searchsorted(sample.own[sample.own >= 0])] = True
        steps, numbers = entries[is_used], self._numbers
        numbers[steps] = np.arange(len(steps))

        # One kind of list leaves out what the user has. The other, with repeats, does not.
        is_new = (sample.own < 0) | ~questions.has[sample.own]
        lists = np.array([is_new, np.ones(len(rows))] if self.proposal.again else [is_new], float)
        answers = lists * sample.answers
        weights = self.weights[asked] * copies[group.searchsorted(asked)] / copies.sum()
        for row in answers:
            row *= (weights / np.sqrt(np.maximum(np.bincount(rows, row), 1)))[rows]
        return Batch(
            question_inputs=self._question_inputs[asked],
            step_places=np.log(questions.places.means[steps]),
            step_priors=self.step_priors[steps],
            step_questions=np.repeat(np.arange(len(asked)), np.diff(indptr))[is_used],
            items=sample.items,
            questions=rows,
            own=np.where(sample.own >= 0, numbers[sample.own], -1),
            rivals=lists / sample.chances,
            answers=answers,
            path_steps=numbers[sample.steps],
            path_links=sample.links,
            path_ends=sample.ends,
        )

    def _draw(self, group: Ints) -> Sample:
        histories, answers, proposal = self._histories, self.questions.answers, self.proposal
        most = proposal.new + proposal.again + np.diff(answers.indptr)[group].astype(np.intp) + 2
        questions, items, own = np.empty((3, most.sum()), np.intp)
        chances, wanted = np.empty((2, most.sum()))
        ends, steps, links = np.empty((3, most @ self._steps[group]), np.int32)
        room = Sample(questions, items, chances, wanted, own, ends, steps, links)
        offsets = self.rng.random(len(group))
        drawn, paths = draw_candidates(
            histories, answers, proposal, group, offsets, *self._scratch, room
        )
        return Sample._make([*(a[:drawn] for a in room[:5]), *(a[:paths].copy() for a in room[5:])])

    @cached_property
    def _histories(self) -> Rows:
        return self.questions.histories.with_data(self.step_priors[:, 0].copy())

    @cached_property
    def _steps(self) -> Ints:
        """How many of each question's steps follow links."""
        histories = self._histories
        return np.bincount(histories.owners()[histories.data > 0], minlength=histories.height)

    @cached_property
    def _question_inputs(self) -> Floats:
        """What the scale and the sharpness of a question's softmax may depend on."""
        sizes = np.log(np.bincount(self._histories.owners(), self._histories.data))
        return np.column_stack([np.ones(len(sizes)), self.questions.kinds, sizes - sizes.mean()])

    @cached_property
    def _numbers(self) -> Ints:
        """Scratch: the number that each entry of the histories has within a batch."""
        return np.zeros(len(self.step_priors), np.int32)

    @cached_property
    def _scratch(self) -> tuple[Floats, Ints]:
        size = self.proposal.links.height + 1
        return np.zeros((2, size)), np.full((3, size), -1, np.int32)
