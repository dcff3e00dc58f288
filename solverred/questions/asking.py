"""What the methods of `Reducer` share, in whichever file they stand."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from solverred.common.clock import Clock, Progress, time_left
from solverred.common.options import Columns, whole
from solverred.questions import updating
from solverred.questions.state import State
from solverred.solvers.portfolio import Portfolio

Report = Callable[[Progress], None]


class Asking:
    _state: State
    progress: Report | None

    @property
    def _now(self) -> State:
        updating.heal(self._state)
        return self._state

    def _set(self, attributes: Columns | None) -> int:
        subject = self._state.subject
        return subject.names.everything if attributes is None else subject.set_of("attributes", attributes)

    def _size(self, max_size: int | None) -> int | None:
        return None if max_size is None else min(whole("max_size", max_size), self._state.exact.width)

    def _portfolio(self, solver: str = "auto", executor: Any = None) -> Portfolio:
        settings = self._state.setup.settings
        return Portfolio(solver, settings.jobs, settings.seed, executor)

    def _clock(self, time_limit: float | None, found: Callable[[], int] | None = None) -> Clock:
        if (report := self.progress) is None:
            return Clock(time_limit)

        def progress(seconds: float) -> None:
            search, shown = self._state.search, self._state.search.constraints.shown
            best = None if search.best is None else shown(search.upper)
            report(Progress(seconds, found=found()) if found else Progress(seconds, best, shown(search.bound)))

        return Clock(time_limit, progress)

    def _working(self) -> Any:
        """Report the progress of work that has no time limit of its own."""
        report = self.progress
        return (
            nullcontext() if report is None else Clock(time_left(), lambda seconds: report(Progress(seconds))).running()
        )
