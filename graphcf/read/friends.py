"""A table of edges between users, read with the friend as the item and the strength as rating."""

from graphcf.read import names
from graphcf.read.evidence import Evidence
from graphcf.read.options import ROLES
from graphcf.read.ratings import listed_records
from graphcf.read.records import Records
from graphcf.read.table import Table


def friend_records(table: Table) -> Records:
    free = {at: name for at, name in enumerate(table.names) if any(table.cells(at))}
    roles = {}
    for role, pattern in names.BETWEEN_USERS.items():
        named = next((at for at in free if names.is_named(free[at], pattern)), None)
        if named is not None:
            roles[role] = named
            del free[named]
    unnamed = [role for role in ROLES[: 2 if table.header else 3] if role not in roles]
    roles |= dict(zip(unnamed, free, strict=False))
    if not {"user", "item"} <= roles.keys():
        table.fail("needs a column of users and a column of their friends")
    return listed_records(Evidence(table), roles, {})
