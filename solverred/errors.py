"""The errors that users see. Each message is one line that names the cause and the remedy."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Collection, Hashable, Iterable, Sequence
from types import ModuleType


class SolverredError(Exception):
    """The base of every error that solverred raises on purpose."""


class InputError(SolverredError, ValueError):
    """A file, a table or an option cannot be used as given."""


class MissingExtraError(SolverredError, ImportError):
    """A feature needs an optional library that is not installed."""


class StaleIteratorError(SolverredError, RuntimeError):
    """Rows were added or removed while a listing was open."""


class InfeasibleError(SolverredError, ValueError):
    """No reduct meets the constraints.

    `conflict` is a smallest set of the constraints that cannot hold together, as `(option, value)` pairs.
    `witness` labels two rows that they leave unseparated, where the criterion has such rows.
    """

    def __init__(
        self, message: str, conflict: tuple[tuple[str, object], ...] = (), witness: tuple[Hashable, ...] | None = None
    ) -> None:
        super().__init__(message)
        self.conflict = conflict
        self.witness = witness


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def unknown_name(option: str, name: object, known: Iterable[Hashable], noun: str = "column") -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(known)
    folded = {str(candidate).casefold(): candidate for candidate in names}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    hint = f"did you mean {folded[nearest[0]]!r}?" if nearest else f"choose from {some(names, 10)}"
    return InputError(f"{option}: there is no {noun} {name!r}; {hint}")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}; got {value!r}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs {module.partition(".")[0]}; in the solverred folder, run: pip install ".[{extra}]"'
        ) from error
