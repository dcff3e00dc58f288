"""From flags to the library's objects: the table, the criterion, the reducer and the executor."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import solverred as sr
from solverred.cli import arguments, cluster, state
from solverred.cli.side_files import read_costs
from solverred.cli.terminal import Terminal
from solverred.common.clock import GRACE, Clock, Progress
from solverred.common.options import listed
from solverred.common.quoting import inert, unguarded
from solverred.criteria.registry import CRITERIA
from solverred.errors import InputError, import_extra, unknown_name
from solverred.io import saved
from solverred.io.clauses.reading import clause_format
from solverred.io.output import check_output, whole_file

_LAYOUT = ("header", "encoding", "case", "separator", "decimal", "missing_values")
_ROLES = ("decision", "id", "nominal", "numeric", "ignore")
_LEAST_TO_PREPARE = 2.0
"""Seconds that preparing the table may take under any time limit, since loading the kernels is part of it."""
_TABLE_ENDINGS = (".csv", ".tsv", ".data", ".xlsx", ".xls", ".parquet", ".arff", ".tab", ".isf", ".mat")


class Invocation:
    """One run of a command. Each part is built when it is first asked for."""

    def __init__(self, options: Namespace, terminal: Terminal, resources: ExitStack) -> None:
        self.options, self.terminal, self._resources = options, terminal, resources
        self.inputs = list(self.given("file", "costs", "claims", "add", "predict").values())
        self.provenance = state.Provenance()
        if self.inputs.count("-") > 1:
            raise InputError("only one file can come from standard input; give the other by name")
        # `--format` describes the input, but a table cannot be in a clause format, so then it can only mean `--to`.
        names_output = options.command == "export" and options.format in arguments.EXPORT_FORMATS and not options.to
        if names_output and (
            options.format not in arguments.CLAUSE_FORMATS
            or options.file.lower().removesuffix(".gz").endswith(_TABLE_ENDINGS)
        ):
            options.to, options.format = options.format, None

    def given(self, *keywords: str) -> dict[str, Any]:
        """Those of these options that the user gave, so that the library's defaults hold for the rest."""
        return {key: value for key in keywords if (value := getattr(self.options, key, None)) is not None}

    def flag(self, keyword: str) -> str | None:
        """As the user typed it: a keyword that is False came from the flag that starts with --no."""
        negated = getattr(self.options, keyword, None) is False
        return f"--no-{keyword}" if negated else arguments.flag_for(keyword, self.options.command)

    def refuse(self, keywords: Iterable[str], reason: str) -> None:
        for keyword in self.given(*keywords):
            raise InputError(f"{self.flag(keyword)} {reason}")

    def show(self, answer: Any) -> None:
        if not self.given("json"):
            self.terminal.write(f"{answer}\n")
            return
        cuts = self.reducer.cuts if "reducer" in vars(self) else None
        self.terminal.write_json(answer.to_dict() | ({"cuts": dict(cuts)} if cuts else {}))

    def show_with_plot(self, question: Callable[[], Any]) -> None:
        """Show the answer, and draw it if that is asked for. What can go wrong with the plot does so first."""
        path = self.options.plot
        if path is None:
            self.show(question())
            return
        if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot: {path} must end in .png, .svg or .pdf")
        check_output(path, self.inputs)
        figure = import_extra("matplotlib.figure", "plot", "--plot").Figure((7.5, 4.8), dpi=150, layout="constrained")
        self.show(answer := question())
        sr.plot(answer, ax=figure.subplots())
        with whole_file(path, self.inputs) as temporary:
            figure.savefig(temporary)
        self.terminal.remark(f"Wrote {path}.")

    @cached_property
    def costs(self) -> dict[str, Decimal] | None:
        return None if self.options.costs is None else read_costs(self.options.costs, self.options.decimal)

    @cached_property
    def criterion_name(self) -> str | None:
        name = self.given("criterion").get("criterion") or ("neighborhood" if self.given("delta") else None)
        for keyword in self.given(*arguments.criterion_options()):
            if name not in arguments.criteria_with(keyword):
                suited = " or ".join(arguments.criteria_with(keyword))
                self.refuse(
                    [keyword], f"does not apply to {name or 'the default criterion'}; it needs --criterion {suited}"
                )
        if name == "indiscernibility":
            self.refuse(["decision"], "does not apply to indiscernibility; to leave a column out, use --ignore")
        if name == "dominance" and self.options.missing == "value":
            raise InputError("--missing value does not apply to dominance, where a missing cell matches any; drop it")
        return name

    def criterion(self) -> sr.Criterion | None:
        if self.criterion_name is None:
            return None
        flags = CRITERIA[self.criterion_name].flags()
        own = self.given(*flags)
        for keyword, pairs in own.items():
            if flags[keyword].kind == "orders":
                pairs = [(name, self._levels(name, texts)) for name, texts in pairs]
            if flags[keyword].kind in arguments.PER_COLUMN:
                own[keyword] = dict(pairs)
                if len(own[keyword]) < len(pairs):
                    self.refuse([keyword], "is given twice for one column; give it once")
        return CRITERIA[self.criterion_name](**own)

    def _levels(self, column: str, texts: list[str]) -> list[Any]:
        """Typed values as the column holds them."""
        cells = self.uncut.frame.get(column)
        if cells is None or getattr(cells.dtype, "categories", cells).dtype.kind not in "iuf":
            return texts
        try:
            return [int(text) if text.lstrip("+-").isdigit() else float(text) for text in texts]
        except ValueError:
            raise InputError(f"--order: {column!r} holds numbers; list those, rather than {','.join(texts)}") from None

    def _named_columns(self) -> dict[str, str]:
        """The columns that an option means to use, each with that option. They are never set aside."""
        lists = self.given("keep", "require", "start", "discretize_columns", "attributes")
        if self.given("positions_from"):
            lists.pop("attributes", None)
        flags = arguments.criterion_options()
        for keyword, value in self.given(*flags).items():
            if flags[keyword].kind in ("column", "columns", *arguments.PER_COLUMN):
                lists[keyword] = dict(value) if flags[keyword].kind in arguments.PER_COLUMN else listed(value)
        return {name: keyword for keyword, names in lists.items() for name in names}

    def reading(self) -> dict[str, Any]:
        """The keywords of `read_table` that the user gave."""
        return self.given(*_ROLES, *_LAYOUT, "keep", "sheet", "format")

    @cached_property
    def uncut(self) -> sr.Table:
        """The table as it was read, before any discretisation."""
        if self.clause_format or saved.is_saved(self.options.file):
            kind = "a clause file" if self.clause_format else "a saved reducer"
            needing = "--output" if self.options.command in ("minimum", "heuristic") else self.options.command
            raise InputError(f"{needing} needs a table, and {self.options.file} is {kind}; give the table")
        named, keywords = self._named_columns(), self.reading()
        keywords["keep"] = list(named)
        if self.criterion_name == "indiscernibility":
            keywords = {"id": False} | keywords | {"decision": False}
        try:
            table = sr.read_table(self.options.file, **keywords)
        except InputError as error:
            message = str(error)
            for name, keyword in named.items() if "keep: there is no column" in message else ():
                message = message.replace(
                    f"keep: there is no column {name!r}", f"{self.flag(keyword)}: there is no column {name!r}"
                )
            raise InputError(message) from None
        numbered = self._names_rows and table.origin is not None and table.origin.label is None
        self.terminal.remark(table.summary + ("; rows are numbered from 0" if numbered else ""))
        return table

    @cached_property
    def table(self) -> sr.Table:
        table, options = self.uncut, self.options
        if not self.given("discretize", "bins", "discretize_columns"):
            return table
        columns = options.discretize_columns
        if columns is None and options.groups is not None:
            columns = [name for name in table.uncut_conditions if name != options.groups]
        with self.preparing():
            table = sr.discretize(table, options.discretize or "equal-frequency", options.bins, columns)
        for name, cuts in table.cuts.items():
            self.terminal.remark(f"Cuts of {name!r}: {', '.join(map(str, cuts)) or 'none, so it is one bin'}")
        if not table.cuts:
            self.terminal.remark("No condition is numeric, so nothing was cut.")
        return table

    def more_rows(self, path: str, like: sr.Table | None) -> sr.Table:
        table = sr.read_table(path, like=like, sheet=getattr(self.options, "add_sheet", None), **self.given(*_LAYOUT))
        self.terminal.remark(table.summary)
        return table

    def constraints(self) -> dict[str, Any]:
        """The keywords that every kind of reducer takes, but for `progress`."""
        keywords = self.given(
            "shared_costs", "require", "forbid", "at_most_one", "max_loss", "redundancy", "jobs", "seed"
        )
        if self.costs is not None:  # a price list stays good when a column is left out
            left_out = {*(self.options.ignore or ()), *self.given("id", "groups").values()}
            keywords["costs"] = {name: cost for name, cost in self.costs.items() if name not in left_out}
        return keywords

    @cached_property
    def clause_format(self) -> str | None:
        if self.options.format is None:
            return clause_format(self.options.file)
        return self.options.format if self.options.format in arguments.CLAUSE_FORMATS else None

    def _clause_reducer(self, **keywords: Any) -> sr.Reducer:
        self.refuse(arguments.table_only(), "applies to tables, and this is a clause file; drop it")
        file = sr.read_clauses(self.options.file, self.clause_format)
        self.terminal.remark(file.summary + "; clauses are numbered from 0" * self._names_rows)
        by_text = {str(name): name for name in file.attributes}

        def named(value: Any) -> Any:
            if isinstance(value, dict):
                return {named(name): cost for name, cost in value.items()}
            if isinstance(value, list | tuple):
                return [named(entry) for entry in value]
            return by_text.get(value, value)

        keywords |= {keyword: named(value) for keyword, value in self.constraints().items()}
        with self.preparing():
            return file.reducer(**keywords)

    @property
    def _names_rows(self) -> bool:
        return self.options.command in ("verify", "update", "explain") or bool(self.given("max_loss", "local"))

    @cached_property
    def clock(self) -> Clock:
        """It starts once the files are read, and shows the progress of any work that reports none itself."""
        clock = Clock(self.given("time_limit").get("time_limit"))
        self._resources.enter_context(Clock(None, lambda _: self._progress(Progress(0))).running())
        return clock

    def _progress(self, known: Progress) -> None:
        self.terminal.progress(replace(known, seconds=self.clock.seconds))

    def time_left(self) -> dict[str, Any]:
        """The keyword for the next piece of work. The first call starts the clock."""
        return {} if (left := self.clock.limit_left()) is None else {"time_limit": left}

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """For work that has no partial answer. It raises `OutOfTime`."""
        with self.clock.running(max(GRACE, _LEAST_TO_PREPARE - self.clock.limit)):
            yield

    @cached_property
    def saved_file(self) -> str | None:
        """The saved reducer to go on from, if there is one."""
        path, file = self.given("state").get("state"), self.options.file
        if path is not None and os.path.lexists(os.path.expanduser(path)):
            return path
        if file is None:
            raise InputError(f"{f'there is no {path} yet, so ' * bool(path)}update needs a table; give it as FILE")
        return file if saved.is_saved(file) else None

    def reducer_options(self) -> dict[str, str]:
        """What the flags say about the reducer, in a form that can be stored and compared."""
        given = self.given(*arguments.reducer_options())
        return {keyword: repr(self.costs if keyword == "costs" else value) for keyword, value in given.items()}

    def _saved_reducer(self, path: str) -> sr.Reducer:
        reducer, self.provenance = state.read(path, self.options.jobs)
        stored, file = self.provenance.options or {}, self.options.file
        changed = [keyword for keyword, value in self.reducer_options().items() if value != stored.get(keyword)]
        self.refuse(
            [each for each in changed if each not in _LAYOUT],
            f"differs from what {path} holds; drop it, or start a new state",
        )
        if file is not None and not (os.path.exists(file) and os.path.samefile(file, os.path.expanduser(path))):
            self._refuse_other_table(path)
        self.terminal.remark(f"{path}: {str(reducer).strip('<>')}")
        return reducer

    def _refuse_other_table(self, path: str) -> None:
        if self.provenance.digest is None or self.provenance.digest != state.digest_of(self.options.file):
            raise InputError(
                f"{path} was not started from {self.options.file} as it is now; leave FILE out to go on from the "
                "state, or name a new state to start again"
            )

    @cached_property
    def reducer(self) -> sr.Reducer:
        progress = self._progress if self.terminal.shows_progress else None
        if self.saved_file:
            reducer = self._saved_reducer(self.saved_file)
            reducer.progress, self.inputs = progress, [*self.inputs, *reducer.inputs]
            return reducer
        if self.clause_format:
            return self._local(self._clause_reducer(progress=progress))
        criterion, keywords, table = self.criterion(), self.given("missing") | self.constraints(), self.table
        with self.preparing():
            return self._local(sr.Reducer(table, None, criterion, progress=progress, **keywords))

    def _local(self, reducer: sr.Reducer) -> sr.Reducer:
        if not (given := self.given("local", "of_class")):
            return reducer
        self.refuse(list(given)[1:], "does not go with --local; give one of them")
        ((keyword, texts),) = given.items()
        if keyword == "local":
            known = {str(label): label for label in reducer.labels}
        elif len(reducer.decisions) == 1:
            known = {str(name): name for name in self.table.frame[reducer.decisions[0]].unique().tolist()}
        else:
            raise InputError("--of-class needs one decision column; name the rows with --local instead")
        for text in (text for text in texts if text not in known):
            raise unknown_name(str(self.flag(keyword)), text, known, "row" if keyword == "local" else "class")
        named = [known[text] for text in texts]
        return reducer.local(named) if keyword == "local" else reducer.local(of_class=named)

    @cached_property
    def by_text(self) -> dict[str, Hashable]:
        """The attributes as they are typed. Those of a clause file may be numbers."""
        names = self.reducer.attributes
        spellings = (lambda name: unguarded(str(name)), lambda name: inert(str(name)), str)
        return {spell(name): name for spell in spellings for name in names}

    def attributes(self, texts: Sequence[str], option: str = "--attributes") -> list[Hashable]:
        """The attributes that these names or positions stand for."""
        known, first = self.by_text, self.given("positions_from").get("positions_from")
        if first is not None:
            known = {str(position): name for position, name in enumerate(self.reducer.attributes, first)}
        for text in texts:
            if text in known:
                continue
            if first is not None:
                raise InputError(f"{option}: {text!r} is not a position from {first} to {first + len(known) - 1}")
            if "uncut" in vars(self) and text in (*self.uncut.decision_columns, *self.uncut.set_aside):
                role = self.uncut.set_aside.get(text, "the decision")
                raise InputError(f"{option}: {text!r} is no attribute ({role}); drop it, or change the column's role")
            if text.isdigit() and hasattr(self.options, "positions_from"):
                raise InputError(
                    f"{option}: there is no attribute {text!r}; for positions, give --positions-from 0 or 1"
                )
            raise unknown_name(option, text, known, "attribute")
        return [known[text] for text in texts]

    def search(self) -> dict[str, Any]:
        """The keywords of a question that runs a solver."""
        keywords = self.given("solver") | ({"executor": self._client} if self.given("scheduler") else {})
        return keywords | self.time_left()

    @cached_property
    def _client(self) -> Any:
        address = self.options.scheduler
        if self.options.solver in ("sat", "cp-sat"):
            raise InputError(
                f"only the native search runs on a cluster; drop --scheduler or --solver {self.options.solver}"
            )
        client = cluster.connect(address, self._resources)
        if not client.nthreads():
            self.terminal.remark(f"The scheduler at {address} has no workers yet.")
        return client
