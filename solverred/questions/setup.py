"""A reducer's options, checked once and then fixed."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from solverred.common.options import listed, share, whole
from solverred.criteria.base import Criterion
from solverred.errors import InputError, check_choice
from solverred.oracles.protocols import Settings
from solverred.questions.costs import is_pair
from solverred.questions.focus import Focus

WISHES = ("costs", "shared_costs", "require", "forbid", "at_most_one")


@dataclass(frozen=True)
class Setup:
    criterion: Criterion | None
    """None where it is chosen from the table."""
    wishes: Mapping[str, Any]
    """The costs and constraints by the attributes' names, since an update may change which columns are attributes."""
    max_loss: float
    redundancy: int
    jobs: int
    """As given, so that -1 means all cores on whichever machine loads the reducer."""
    settings: Settings
    focus: Focus | None = None
    """The rows of a local reducer."""

    @classmethod
    def of(
        cls,
        criterion: Criterion | None,
        *,
        missing: str = "value",
        max_loss: float = 0.0,
        redundancy: int = 0,
        jobs: int = -1,
        seed: int = 0,
        focus: Any = None,
        **wishes: Any,
    ) -> Setup:
        check_choice("missing", missing, ("value", "any"))
        if not isinstance(jobs, numbers.Integral) or not (int(jobs) > 0 or jobs == -1):
            raise InputError(f"jobs must be a number of threads, or -1 for all cores; got {jobs!r}")
        settings = Settings(missing, whole("seed", seed), _cores() if jobs == -1 else int(jobs))
        copies = {option: _copied(option, value) for option, value in wishes.items()}
        max_loss, redundancy = share("max_loss", max_loss), whole("redundancy", redundancy)
        if max_loss and criterion is not None and criterion.tolerance is not None:
            raise InputError(
                "max_loss and the criterion's epsilon are both tolerances, as is a vote's share of errors; "
                "drop max_loss, and set epsilon"
            )
        return cls(criterion, copies, max_loss, redundancy, int(jobs), settings, focus and Focus(*focus))

    def options(self) -> dict[str, Any]:
        """The keywords of `Setup.of`."""
        own = {
            "max_loss": self.max_loss,
            "redundancy": self.redundancy,
            "jobs": self.jobs,
            "focus": self.focus and tuple(self.focus),
        }
        return {**own, "missing": self.settings.missing, "seed": self.settings.seed, **self.wishes}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _copied(option: str, given: Any) -> Any:
    """The user may go on changing a list, and an iterator can be read only once."""
    if option == "costs":
        return dict(given.items()) if hasattr(given, "items") else given
    if option in ("require", "forbid"):
        return _names(given)
    if option == "at_most_one":
        return list(map(_names, listed(given)))
    return [(entry[0], _names(entry[1])) if is_pair(entry) else entry for entry in listed(given)]


def _names(given: Any) -> Any:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | tuple) else given
