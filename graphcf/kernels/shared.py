"""How many features the two ends of each link share."""

from graphcf.kernels.compile import in_place
from graphcf.sparse import Rows
from graphcf.types import Ints


@in_place
def count_shared(
    links: Rows, nodes: Rows, features: Rows, marks: Ints, shared: Ints, start: int, stop: int
) -> None:
    """Fill in `shared` for the links from nodes start..stop.

    `marks` starts at zero, and has room for every feature followed by every node.
    """
    last_owner, counts = marks[: len(features.indptr) - 1], marks[len(features.indptr) - 1 :]
    for node in range(start, stop):
        own = range(nodes.indptr[node], nodes.indptr[node + 1])
        outgoing = range(links.indptr[node], links.indptr[node + 1])
        by_peers = by_features = 0
        for link in outgoing:
            peer = links.indices[link]
            by_peers += nodes.indptr[peer + 1] - nodes.indptr[peer]
            counts[peer] = 0
        for entry in own:
            feature = nodes.indices[entry]
            by_features += features.indptr[feature + 1] - features.indptr[feature]
            last_owner[feature] = node + 1

        # Either look through each peer's features, or follow this node's to all their nodes.
        if by_peers <= by_features:
            for link in outgoing:
                peer, total = links.indices[link], 0
                for entry in range(nodes.indptr[peer], nodes.indptr[peer + 1]):
                    total += last_owner[nodes.indices[entry]] == node + 1
                counts[peer] = total
        else:
            for entry in own:
                feature = nodes.indices[entry]
                for other in range(features.indptr[feature], features.indptr[feature + 1]):
                    counts[features.indices[other]] += 1
        for link in outgoing:
            shared[link] = counts[links.indices[link]]
