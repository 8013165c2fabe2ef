"""Apply the trained network to candidate links, and find what their weights rest on."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphcf.methods.learning.evidence import ORDER, SHARED_USERS, Evidence
from graphcf.methods.learning.objective import link_weights
from graphcf.model.network import Network
from graphcf.types import Bools, Floats, Ints

SAMPLE = 10_000  # links, on which the importance of each kind of evidence is measured
RESTS_ON = 0.3  # the share of its weight that a link loses without the attributes
LEAST_WORTH = 0.001
LABEL = "Weighing links"


@dataclass(frozen=True, eq=False)
class Weigher:
    evidence: Evidence
    network: Network

    def links(self) -> csr_array:
        """Every candidate with its learned weight."""

        def weights(places: Ints) -> Floats:
            found = self._weights(*self._tables(places, self.evidence.cosines(places)))
            return found.astype(np.float64)

        found, candidates = self.evidence.table(weights, label=LABEL), self.evidence.candidates
        return candidates.with_data(found).matrix(candidates.height)

    def rests_on_attributes(self, places: Ints) -> Bools:
        """Whether each of these links would be much weaker if its items had nothing in common."""
        assert self.evidence.likeness is not None
        groups = slice(0, len(self.evidence.likeness.grouped))

        def losses(places: Ints) -> Floats:
            cosines = self.evidence.cosines(places)
            priors, inputs = self._tables(places, cosines)
            whole = self._weights(priors, inputs)
            lost = whole - self._without(groups, places, cosines, inputs)
            return np.where(
                (whole > 0) & cosines[:, groups].any(axis=1), lost - RESTS_ON * whole, 0
            )

        return self.evidence.table(losses, places, "Finding shared attributes") > 0

    def importance(self, places: Ints) -> tuple[dict[str, float], dict[str, float]]:
        """What sharing each attribute is worth, and how much weight rests on each kind of evidence.

        Both come from leaving one kind out, where a link counts once for each user of its source.
        """
        evidence = self.evidence
        places = places[:: len(places) // SAMPLE + 1]
        links, sources = evidence.links_at(places)
        cosines = evidence.cosines(places)
        priors, inputs = self._tables(places, cosines)
        whole = self._weights(priors, inputs)
        users = np.repeat(evidence.users[sources], links.lengths) * (whole > 0)

        def share(rest: Floats) -> float:
            return float(
                np.clip(users @ (whole - np.maximum(rest, 0)) / (users @ whole or 1), 0, 1)
            )

        shares = {}
        for term, (name, columns) in enumerate([("shared users", SHARED_USERS), ("order", ORDER)]):
            fewer, rest = priors.copy(), inputs.copy()
            fewer[:, term], rest[:, columns] = 0, 0
            shares[name] = share(self._weights(fewer, rest))
        worths = {}
        for at, name in enumerate(evidence.likeness.names if evidence.likeness else ()):
            lost = share(self._without(slice(at, at + 1), places, cosines, inputs))
            shares[{"word": "words", "": "flags"}.get(name, name)] = lost
            worths[name] = lost / (float(users @ cosines[:, at]) or np.inf)
        most = max(worths.values(), default=0) or 1
        worths = {name: max(worth / most, LEAST_WORTH) for name, worth in worths.items()}
        return worths, dict(sorted(shares.items(), key=lambda pair: -pair[1]))

    def _tables(self, places: Ints, cosines: Floats) -> tuple[Floats, Floats]:
        return self.evidence.priors(places, cosines), self.evidence.statistics(places, cosines)

    def _weights(self, priors: Floats, inputs: Floats) -> Floats:
        return link_weights(priors, self.network(inputs))

    def _without(self, groups: slice, places: Ints, cosines: Floats, inputs: Floats) -> Floats:
        """The weights that the links would have if their items shared nothing in these groups."""
        cosines, inputs = cosines.copy(), inputs.copy()
        cosines[:, groups] = inputs[:, ORDER.stop :][:, groups] = 0
        return self._weights(self.evidence.priors(places, cosines), inputs)
