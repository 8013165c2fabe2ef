"""A method's parameters: checked by pydantic, with each mistake named in one line."""

import re
from abc import ABCMeta
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from inspect import Parameter, Signature, cleandoc
from typing import Any, ClassVar, Self, TypeVar

import pydantic

from graphcf.errors import GraphcfError, InputError, suggest

ParametersClass = TypeVar("ParametersClass", bound=type["Parameters"])

ARGUMENTS = "\n\nArgs:\n"

CONFIG = pydantic.ConfigDict(extra="forbid", validate_default=True)


class ParameterError(InputError, TypeError):
    """A keyword that the method does not have."""


class UnusedParameterError(InputError):
    """A parameter that the method's other settings leave no use for."""

    parameter: str


class OneLineErrors(ABCMeta):
    """Pydantic wraps whatever a validator raises, so its report is translated from outside."""

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except pydantic.ValidationError as report:
            raise _first_mistake(cls, report, keywords) from None


@dataclass(frozen=True, kw_only=True)
class Parameters(metaclass=OneLineErrors):
    """Named values that cannot change. None stands for a default that the fit works out."""

    name: ClassVar[str]

    def parameters(self) -> dict[str, Any]:
        """Every parameter, as plain data."""
        return {part.name: _plain(getattr(self, part.name), "parameters") for part in fields(self)}

    def settings(self) -> dict[str, Any]:
        """The parameters that are not at their defaults, as plain data.

        Before the fit has derived any, these are the ones that were given.
        """
        return {name: _plain(value, "settings") for name, value in self._changed().items()}

    def unused(self) -> dict[str, str]:
        """The parameters that the others leave no use for, each with when it would have one."""
        return {}

    @classmethod
    def from_presets(cls, presets: Mapping[str, Any], /, **given: Any) -> Self:
        """With the `given` values, and those of the `presets` that then have a use."""
        try:
            return cls(**{**presets, **given})
        except UnusedParameterError as error:
            if error.parameter in given:
                raise
            rest = {name: value for name, value in presets.items() if name != error.parameter}
            return cls.from_presets(rest, **given)

    def with_defaults(self, **defaults: Any) -> Self:
        """A copy with `defaults` for the parameters that are None and have a use."""
        return self.from_presets(defaults, **self._changed())

    def __post_init__(self) -> None:
        """Runs once each value has been checked by itself, to check them together."""
        unused = self.unused()
        if name := next((name for name in self._changed() if name in unused), None):
            error = UnusedParameterError(f"{name} of {self.name} applies only {unused[name]}")
            error.parameter = name
            raise error

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._changed().items())
        return f"{type(self).__name__}({settings})"

    def _changed(self) -> dict[str, Any]:
        values = ((part, getattr(self, part.name)) for part in fields(self))
        return {part.name: value for part, value in values if value != part.default}


def validated(cls: ParametersClass) -> ParametersClass:
    """Make the class a frozen dataclass that checks its values and converts text."""
    cls.__doc__ = _with_inherited_arguments(cls)
    pydantic.dataclasses.dataclass(frozen=True, kw_only=True, repr=False, config=CONFIG)(cls)
    cls.__signature__ = _readable_signature(cls)  # type: ignore[attr-defined]
    return cls


def _readable_signature(cls: type[Parameters]) -> Signature:
    """The names and the defaults. Pydantic's own spells out every constraint of every type."""
    kinds = {True: Parameter.KEYWORD_ONLY, False: Parameter.POSITIONAL_OR_KEYWORD}
    parts = sorted(fields(cls), key=lambda part: bool(part.kw_only))
    return Signature([Parameter(p.name, kinds[bool(p.kw_only)], default=p.default) for p in parts])


def _with_inherited_arguments(cls: type) -> str:
    """The docstring, whose `Args:` go on with those of the base classes, so that help() has all."""
    arguments: dict[str, str] = {}
    for base in cls.__mro__:
        section = cleandoc(base.__doc__ or "").partition(ARGUMENTS)[2]
        for entry, name in re.findall(r"^(    (\w+): .*(?:\n {8}.*)*)", section, re.MULTILINE):
            arguments.setdefault(name, entry)
    description = cleandoc(cls.__doc__ or "").partition(ARGUMENTS)[0]
    return description + ARGUMENTS + "\n".join(arguments.values())


def _first_mistake(
    cls: Any, report: pydantic.ValidationError, keywords: Mapping[str, Any]
) -> GraphcfError:
    errors = report.errors()
    first = errors[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), GraphcfError):
        return cause
    if first["type"] == "unexpected_positional_argument":
        return ParameterError(f"{cls.name} takes its parameters by name")
    name, known = str(first["loc"][0]), [part.name for part in fields(cls)]
    if name not in known:
        return ParameterError(f"{cls.name} has no parameter {name!r}{suggest(name, known)}")
    # A union of types reports once for each of them.
    wanted = [error["msg"].split("should be ")[-1] for error in errors if error["loc"][0] == name]
    value, choices = keywords.get(name, first["input"]), ", or ".join(dict.fromkeys(wanted))
    return InputError(f"{name} of {cls.name} cannot be {value!r}: it must be {choices}")


def _plain(value: Any, which: str) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Parameters):
        return {"method": value.name, **getattr(value, which)()}
    return [_plain(one, which) for one in value] if isinstance(value, list | tuple) else value
