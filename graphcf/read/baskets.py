"""Whose baskets are whose."""

from dataclasses import replace

import numpy as np

from graphcf.read.options import spelled
from graphcf.read.records import Coded, Records

_GUESTS = {0, -1, "0", "-1", "guest", "Guest", "GUEST", "anonymous", "Anonymous"}


def with_guests(records: Records, baskets: Coded) -> Records:
    """Some shops file every guest's order under one customer, such as 0."""
    users = records.users
    shared = [at for at, label in enumerate(users.labels) if label in _GUESTS]
    if len(shared) != 1 or len(users.labels) < 2:
        return records
    known = (users.codes >= 0) & (baskets.codes >= 0)
    owners = np.full(len(baskets.labels), -1)
    owners[baskets.codes[known]] = users.codes[known]
    orders, (guest,) = np.bincount(owners[owners >= 0], minlength=len(users.labels)), shared
    is_guest = users.codes == guest
    if orders[guest] < 4 * max(np.delete(orders, guest).max(), 1) or not known[is_guest].all():
        return records
    codes = np.where(is_guest, -1, users.codes - (users.codes > guest))
    note = f"Read the user {users.labels[guest]!r} as guests; if it is one, give {spelled('user')}."
    users = Coded(users.labels[:guest] + users.labels[guest + 1 :], codes)
    return replace(records, users=users, notes=(*records.notes, note))


def own_baskets(baskets: Coded, users: Coded) -> Coded:
    """Where each user's orders are numbered 1, 2, 3, a basket is the user's and the number."""
    known = (baskets.codes >= 0) & (users.codes >= 0)
    owners = np.zeros(len(baskets.labels), users.codes.dtype)
    owners[baskets.codes[known]] = users.codes[known]
    if np.count_nonzero(known & (owners[baskets.codes] != users.codes)) <= known.sum() / 20:
        return baskets
    width = len(baskets.labels)
    keys = (users.codes.astype(np.int64) + 1) * width + baskets.codes
    pairs, codes = np.unique(keys[baskets.codes >= 0], return_inverse=True)
    owner = ["", *users.labels]
    labels = [f"{owner[key // width]}/{baskets.labels[key % width]}" for key in pairs.tolist()]
    ranks = np.full(len(keys), -1, np.int32)
    ranks[baskets.codes >= 0] = np.argsort(np.argsort(labels))[codes]
    return Coded(sorted(labels), ranks)
