"""Baskets that belong to guests."""

from dataclasses import replace

import numpy as np

from graphcf.read.records import Coded, Records
from graphcf.types import Id

_GUESTS = {0, -1, "0", "-1", "guest", "Guest", "GUEST", "anonymous", "Anonymous"}


def guest_of(records: Records) -> Id | None:
    """Find the customer, such as 0, under whom some shops file every guest's order."""
    users, baskets = records.users, records.baskets
    shared = [at for at, label in enumerate(users.labels) if label in _GUESTS]
    if not baskets or len(shared) != 1 or len(users.labels) < 2:
        return None
    known = (users.codes >= 0) & (baskets.codes >= 0)
    owners = np.full(len(baskets.labels), -1)
    owners[baskets.codes[known]] = users.codes[known]
    orders, (guest,) = np.bincount(owners[owners >= 0], minlength=len(users.labels)), shared
    has_most = orders[guest] >= 4 * max(np.delete(orders, guest).max(), 1)
    return users.labels[guest] if has_most and known[users.codes == guest].all() else None


def without_user(records: Records, label: Id) -> Records:
    """Make a user's rows those of guests. A guest's row needs a basket."""
    users, guest = records.users, records.users.labels.index(label)
    codes = np.where(users.codes == guest, -1, users.codes - (users.codes > guest))
    records = replace(records, users=Coded(users.labels[:guest] + users.labels[guest + 1 :], codes))
    return (
        records.select((codes >= 0) | (records.baskets.codes >= 0)) if records.baskets else records
    )
