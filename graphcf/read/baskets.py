"""Baskets that belong to guests."""

from dataclasses import replace

import numpy as np

from graphcf.id_index import Ids
from graphcf.read.records import Coded, Records
from graphcf.spill import blocks, computed, counts_of, zeros
from graphcf.types import Id

_GUESTS: set[Id] = {0, -1, "0", "-1", "guest", "Guest", "GUEST", "anonymous", "Anonymous"}


def guest_of(records: Records) -> Id | None:
    """Find the customer, such as 0, under whom some shops file every guest's order."""
    users, baskets = records.users, records.baskets
    shared = [at for at in map(users.find, _GUESTS) if at is not None]
    if not baskets or len(shared) != 1 or len(users.labels) < 2:
        return None
    owners = zeros(len(baskets.labels), np.int32)  # counted from 1
    for block in blocks(len(users.codes)):
        user, basket = users.codes[block], baskets.codes[block]
        if (basket[user == shared[0]] < 0).any():
            return None
        known = (user >= 0) & (basket >= 0)
        owners[basket[known]] = user[known] + 1
    orders, (guest,) = counts_of(owners, len(users.labels) + 1)[1:], shared
    return (
        users.labels[guest] if orders[guest] >= 4 * max(np.delete(orders, guest).max(), 1) else None
    )


def without_user(records: Records, guest: int) -> Records:
    """Make the rows of the user at this place those of guests. A guest's row needs a basket."""
    users = records.users
    codes = computed(lambda old: np.where(old == guest, -1, old - (old > guest)), users.codes)
    others = Ids("user", users.labels).take(np.delete(np.arange(len(users.labels)), guest))
    records = replace(records, users=Coded(others.labels, codes))
    if not records.baskets:
        return records
    return records.select(computed(lambda *ids: np.max(ids, 0) >= 0, codes, records.baskets.codes))
