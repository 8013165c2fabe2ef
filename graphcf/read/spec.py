"""What was decided about a table, as plain data, so that its next export needs no guess."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from graphcf.errors import InputError
from graphcf.read.options import Lines
from graphcf.types import Id

if TYPE_CHECKING:
    from graphcf.read.table import Table


class ChangedColumnsError(InputError):
    """An export does not have the columns that were read before."""


@dataclass(frozen=True)
class Spec:
    """A field that is None is settled by the first values that can tell.

    Args:
        columns: The names of all the columns, unless the table is a matrix.
        roles: The position of each role's column.
        header: Whether the table names its columns.
        wide: Whether it is a matrix.
        lines: What each line lists, in text that is no table.
        dates: Whether 01/02/2024 starts with the day or the month.
        decimal: The decimal mark.
        guest: The user under whom the guests' orders are filed.
    """

    columns: list[str] = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)
    header: bool = True
    wide: bool = False
    lines: Lines | None = None
    dates: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None
    guest: Id | None = None

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        return cls(**{name: plain[name] for name in cls.__annotations__ if name in plain})

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def applied_to(self, table: "Table") -> Self:
        """Return the spec for a table that has the same columns, in any order."""
        if self.wide or table.names == self.columns:
            return self
        gone = [name for name in self.columns if name not in table.names]
        new = [name for name in table.names if name not in self.columns]
        if gone or new or len(set(table.names)) < max(table.width, len(self.columns)):
            changes = [f"{', '.join(map(repr, gone[:20]))} went"] if gone else []
            changes += [f"{', '.join(map(repr, new[:20]))} came"] if new else []
            raise ChangedColumnsError(
                f"{table.source} has other columns than were read before "
                f"({' and '.join(changes) or 'a name recurs'}); if that is meant, give guess=True "
                "(--guess)"
            )
        roles = {role: table.names.index(self.columns[at]) for role, at in self.roles.items()}
        return replace(self, columns=table.names, roles=roles)
