"""The commands and their flags. A flag's `dest` is the library's keyword, and one that is not given is None."""

from __future__ import annotations

import argparse
import difflib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from solverred import __version__
from solverred.cli import values
from solverred.criteria.base import OptionFlag
from solverred.criteria.registry import CRITERIA
from solverred.errors import InputError, unknown_name
from solverred.io.clauses.formats import FORMATS, LINEAR_FORMATS
from solverred.io.tables import FORMATS as TABLE_FORMATS

METHODS = ("auto", "pair-count", "degree", "significance", "significance-matrix")
CLAUSE_FORMATS = tuple(FORMATS)
EXPORT_FORMATS = (*FORMATS, *LINEAR_FORMATS)

Flag = tuple[tuple[str, ...], dict[str, Any]]


def _flag(spelling: str, help: str, metavar: str | None = None, **more: Any) -> Flag:
    return tuple(spelling.split()), {"help": help, **({"metavar": metavar} if metavar else {}), **more}


def _list(spelling: str, help: str, metavar: str = "COLS", **more: Any) -> Flag:
    return _flag(spelling, help, metavar, **{"type": values.names, "action": "extend", **more})


def _each(spelling: str, help: str, metavar: str, kind: Callable[[str], Any], **more: Any) -> Flag:
    return _flag(spelling, f"{help}; may be repeated", metavar, type=kind, action="append", **more)


def _switch(spelling: str, help: str, dest: str | None = None, to: bool = True) -> Flag:
    return _flag(spelling, help, action="store_const", const=to, **({"dest": dest} if dest else {}))


def _choice(spelling: str, help: str, choices: Sequence[str], **more: Any) -> Flag:
    return _flag(spelling, f"{help}: {', '.join(choices)}", "NAME", choices=choices, **more)


def _seconds(help: str) -> Flag:
    return _flag("--time-limit", help, "SECONDS", type=values.number)


READING = (
    _list("--decision", "the decision (default: what the file declares, else the last column)"),
    _flag("--id", "the column that labels the rows", "COL", type=values.name),
    _switch("--no-id", "set no column aside as row labels", "id", False),
    _list("--ignore", "columns to leave out of the table"),
    _list("--nominal", "columns to read as categories"),
    _list("--numeric", "columns to read as numbers, although they look like codes"),
    _list("--keep", "columns never to set aside as row labels"),
    _switch("--header", "the first row names the columns"),
    _switch("--no-header", "the first row is data; the columns are a1, a2, ...", "header", False),
    _flag("--separator", "one character, or comma, semicolon, tab, bar or space", "SEP"),
    _flag("--decimal", "the decimal mark: point or comma", "MARK"),
    _flag("--encoding", "the text encoding", "NAME"),
    _flag("--sheet", "the name of a worksheet, or its number from 1", "SHEET", type=values.name),
    _choice("--case", "for values that differ only in letter case", ("fold", "keep")),
    _list("--missing-values", "further spellings of a missing value", "TEXTS"),
)
CUTTING = (
    _choice("--discretize", "cut numeric conditions into bins", ("equal-frequency", "equal-width", "mdl")),
    _flag("--bins", "the most bins per column (default 3); alone, it means equal-frequency", "N", type=values.whole),
)
CUT_COLUMNS = _list("--discretize-columns", "cut only these; the decision may be one")
_VALUES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "number": ("X", values.number),
    "whole": ("N", values.whole),
    "column": ("COL", values.name),
    "ranges": ("COL=LOW,HIGH", values.span),
    "orders": ("COL=WORST,...,BEST", values.order),
}
PER_COLUMN = ("ranges", "orders")
"""The kinds of option that map columns to something. Their flag is given once for each column."""


def criteria_with(keyword: str) -> list[str]:
    return [name for name, criterion in CRITERIA.items() if keyword in criterion.flags()]


def criterion_options() -> dict[str, OptionFlag]:
    return {keyword: flag for criterion in CRITERIA.values() for keyword, flag in criterion.flags().items()}


def _option(keyword: str, flag: OptionFlag) -> Flag:
    word, help = keyword.replace("_", "-"), f"for {' and '.join(criteria_with(keyword))}, {flag.help}"
    if isinstance(flag.kind, tuple):
        return _choice(f"--{word}", help, flag.kind)
    if flag.kind == "off":
        return _switch(f"--no-{word}", help, keyword, False)
    if flag.kind == "columns":
        return _list(f"--{word}", help)
    metavar, convert = _VALUES[flag.kind]
    if flag.kind in PER_COLUMN:
        return _each(f"--{word.removesuffix('s')} --{word}", help, metavar, convert, dest=keyword)
    return _flag(f"--{word}", help, metavar, type=convert)


def _criterion_flags() -> Sequence[Flag]:
    return (
        _choice("--criterion", "what a reduct preserves (default: chosen from the table)", tuple(CRITERIA)),
        *(_option(keyword, flag) for keyword, flag in criterion_options().items()),
        _choice("--missing", "whether a missing cell is one more value, or matches any", ("value", "any")),
    )


CONSTRAINTS = (
    _flag("--costs", "a table of two columns: each attribute and its cost", "FILE"),
    _each(
        "--shared-cost --shared-costs", "a fee paid once for any of these", "FEE=COLS", values.fee, dest="shared_costs"
    ),
    _list("--require", "attributes that must be used"),
    _list("--forbid", "attributes that must not be used"),
    _each("--at-most-one", "a group of which one attribute at most may be used", "COLS", values.names),
    _flag("--max-loss", "the share of rows that may fare worse, from 0 to 1", "X", type=values.number),
    _flag("--redundancy", "how many attributes may fail, with the rest still preserving", "N", type=values.whole),
    _list("--local", "local reducts: only the rows with these labels must fare no worse", "LABELS"),
    _list("--of-class", "likewise for the rows of these classes", "CLASSES"),
)
RUNNING = (
    _flag("--jobs", "threads (default -1: all cores)", "N", type=int),
    _flag("--seed", "the seed of every random choice (default 0)", "N", type=values.whole),
    _switch("--json", "print JSON"),
)
TIME_LIMIT = _seconds("stop after this long, with what is known by then")
SOLVER = _choice("--solver", "the solver", ("auto", "native", "sat", "cp-sat"))
SCHEDULER = _flag("--scheduler", "search on the Dask cluster with this scheduler", "ADDRESS")
REDUCED = _flag("--output -o", "write the reduced table: .csv, .tsv, .csv.gz, .xlsx or .parquet", "FILE")
MAX_SIZE = _flag("--max-size", "only reducts of at most this many attributes", "N", type=values.whole)
METHOD = _choice("--method", "the heuristic", METHODS)
POSITIONS = _flag(
    "--positions-from",
    "sets are given as positions among the attributes, from 0 or 1",
    "{0,1}",
    type=int,
    choices=(0, 1),
)
PLOT = _flag("--plot", "also draw the result: .png, .svg or .pdf", "FILE")
FOLDS = _flag("--folds", "how many folds (default 10)", "N", type=values.whole)
REDUCT_METHODS = ("minimum", "heuristic", *METHODS[1:])
VALIDATION = (FOLDS, _seconds("for all of it (default: 60 for the searches together)"), SOLVER, PLOT)
SCORING = (
    _flag("--repeats", "how often the rows are dealt into folds (default 1)", "N", type=values.whole),
    _list("--scoring", "scikit-learn's names of metrics, such as roc_auc", "NAMES"),
    _list("--classifiers", "of k-NN, SVM, tree (the default three), forest and logistic", "NAMES"),
)
K = _flag("--k -k", "select the best K columns", "K", type=values.whole)

COMMANDS: dict[str, tuple[str, Sequence[Flag]]] = {
    "select": (
        "choose the fewest or cheapest columns that predict about as well as all",
        (
            K,
            _flag("--tolerance", "the share of the gain to give up (default 0.015)", "X", type=values.number),
            TIME_LIMIT,
            REDUCED,
        ),
    ),
    "minimum": ("find a reduct of least size or cost, and prove it", (TIME_LIMIT, SOLVER, SCHEDULER, REDUCED)),
    "heuristic": (
        "find a reduct quickly, without a proof",
        (
            METHOD,
            _list("--start", "a set to repair"),
            _switch("--no-prune", "keep redundant attributes, as the papers do", "prune", False),
            TIME_LIMIT,
            REDUCED,
        ),
    ),
    "reducts": (
        "list the reducts, one per line",
        (
            _switch("--minimum", "only those of least size or cost"),
            _flag("--cheapest", "only the K cheapest, in order of cost", "K", type=values.whole),
            MAX_SIZE,
            _flag("--limit", "stop after this many", "N", type=values.whole),
            TIME_LIMIT,
            SOLVER,
            SCHEDULER,
            _flag("--output -o", "write the list to a file", "FILE"),
        ),
    ),
    "count": ("count the reducts: in all, by size and by attribute", (MAX_SIZE, TIME_LIMIT, SOLVER, SCHEDULER, PLOT)),
    "core": ("show the attributes that are in every reduct", ()),
    "verify": (
        "judge claimed reducts (exit status 0: a reduct; 1: not one)",
        (
            _list("--attributes", "the claimed reduct"),
            _flag("--claims", "a file of claimed reducts, one per line", "FILE"),
            POSITIONS,
            _switch("--gap", "also give the distance from the minimum, and the nearest repair"),
            TIME_LIMIT,
            SOLVER,
        ),
    ),
    "certify": (
        "find a minimum reduct, and write a proof that others can check",
        (
            _flag("--folder --output -o", "where to write it; the flag's name may be left out", "FOLDER"),
            TIME_LIMIT,
            SOLVER,
        ),
    ),
    "check": (
        "check a certificate against its table (exit status 0: valid; 1: not valid)",
        (_flag("--folder", "the certificate; the flag's name may be left out", "FOLDER"),),
    ),
    "update": (
        "add or remove rows, and see what becomes of a reduct",
        (
            _flag("--state", "go on from this saved reducer if it exists, and save the result in it", "FILE"),
            _flag("--add", "a table of rows to add", "MORE"),
            _flag("--add-sheet", "the worksheet that holds them", "SHEET", type=values.name),
            _list("--remove", "the labels of rows to remove", "LABELS"),
            _list("--attributes", "the reduct so far (default: the state's, else a minimum one)"),
            _switch("--minimum", "end with a proven minimum, rather than a repair"),
            METHOD,
            TIME_LIMIT,
            SOLVER,
        ),
    ),
    "explain": (
        "say why each attribute of a reduct is needed",
        (_list("--attributes", "the reduct (default: a minimum one)"), TIME_LIMIT, SOLVER),
    ),
    "rules": (
        "find the fewest certain rules that cover the table",
        (
            _list("--attributes", "the attributes that they may use (default: all)"),
            _switch("--minimum", "use those of a minimum reduct"),
            _flag("--predict", "classify the rows of this table by them", "MORE"),
            _choice("--unmatched", "for a row that no rule matches", ("none", "nearest", "commonest", "raise")),
            _seconds("stop after this long, with what is known by then (default 10)"),
            SOLVER,
            _flag("--output -o", "also write the rules to a .csv file", "FILE"),
        ),
    ),
    "tradeoff": ("show the best dependency for each size or budget", (TIME_LIMIT, SOLVER, PLOT)),
    "dependency": (
        "show the share of rows that some attributes classify with certainty",
        (_list("--attributes", "the attributes (default: all)"),),
    ),
    "clauses": ("list the clauses that every reduct must hit, one per line", (TIME_LIMIT,)),
    "export": (
        "write the complete model for another solver",
        (
            _choice("--to", "the format (default: by the ending of --output, else cnf, wcnf or opb)", EXPORT_FORMATS),
            _flag("--output -o", "write to a file: .cnf, .wcnf, .shd, .hgr, .opb or .lp", "FILE"),
            TIME_LIMIT,
        ),
    ),
    "evaluate": (
        "cross-validate a way to choose columns, beside all columns",
        (
            _choice("--method", "by default select, unless an option asks for a reduct", ("select", *REDUCT_METHODS)),
            _list("--attributes", "a fixed set, in place of a method"),
            K,
            *SCORING,
            *VALIDATION,
        ),
    ),
    "sweep": (
        "show size, consistent rows and accuracy over a range of delta",
        (
            _list("--deltas", "the radii (default: 20 from 0 to 0.5)", "X,Y,...", type=values.numbers),
            _choice("--method", "how each fold finds its reduct", REDUCT_METHODS),
            *VALIDATION,
        ),
    ),
    "experiments": (
        "compare the papers' heuristics with the minimum, over a folder of tables",
        (
            _list("--tables", "the files to use (default: all)", "NAMES"),
            _list(
                "--studies",
                "of positive-region, dominance, related-family, neighborhood, f-neighborhood (the default), "
                "entropy, variable-precision, fuzzy-rough, uncut-dominance",
                "NAMES",
            ),
            _list("--methods", "further methods, such as select or heuristic", "NAMES"),
            FOLDS,
            *SCORING,
            _each(
                "--order --orders",
                "a table's classes, for dominance",
                "TABLE=WORST,...,BEST",
                values.order,
                dest="orders",
            ),
            _switch("--latex", "print tables for LaTeX"),
            _seconds("for each method on each table (default 60)"),
            _flag("--delta", "the radius (default: 0.01 for the related family, else 0.1)", "X", type=values.number),
            _flag("--blocks", "the subtables of the F-neighborhood (default 3)", "N", type=values.whole),
            *CUTTING,
        ),
    ),
    "report": (
        "write one self-contained page about a table's reducts",
        (
            _flag("--output -o", "the page to write", "FILE.html"),
            _flag("--title", "its heading (default: the file's name)", "TEXT", type=values.name),
            _seconds("for all its questions together (default 30)"),
        ),
    ),
}
_WITHOUT = {
    "select": ("max_loss", "redundancy", "discretize", "bins", "discretize_columns", "local", "of_class"),
    "tradeoff": ("max_loss",),
    "export": ("json",),
    "evaluate": ("discretize_columns", "local", "of_class"),
    "sweep": ("discretize_columns", "delta", "unions", "lower_is_better", "orders", "local", "of_class"),
    "report": ("json",),
    "check": ("jobs", "seed", "discretize", "bins", "discretize_columns"),
}
"""The common options that have no meaning for a command."""
_WITH_FOLDER = ("certify", "check")
_EPILOG = """\
examples:
  solverred select table.csv --decision class
  solverred minimum table.csv --decision class
  solverred reducts table.csv --max-size 5 --forbid biopsy
  solverred verify table.csv --attributes 'age,"weight, kg"'

Run solverred COMMAND --help for a command's options."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")


def _sections(command: str) -> dict[str, Sequence[Flag]]:
    form = _choice(
        "--format",
        "the file's format, if it is not recognised",
        TABLE_FORMATS + (EXPORT_FORMATS if command == "export" else CLAUSE_FORMATS),
    )
    own: dict[str, Sequence[Flag]] = {command: (*COMMANDS[command][1], *RUNNING)}
    if command == "experiments":
        return own
    sections = own | {
        "criterion": _criterion_flags(),
        "costs and constraints": CONSTRAINTS,
        "reading the file": (*READING, form, *CUTTING, CUT_COLUMNS),
    }
    if command == "select":
        del sections["criterion"]
    if command == "check":
        del sections["criterion"], sections["costs and constraints"]
    without = _WITHOUT.get(command, ())
    return {title: [flag for flag in flags if _keyword(flag) not in without] for title, flags in sections.items()}


def _keyword(flag: Flag) -> str:
    spellings, details = flag
    return details.get("dest", spellings[0][2:].replace("-", "_"))


def table_only() -> list[str]:
    return list(map(_keyword, (*READING, *CUTTING, CUT_COLUMNS, *_criterion_flags())))


def reducer_options() -> list[str]:
    """The keywords that settle what a reducer is."""
    return [*table_only(), *map(_keyword, CONSTRAINTS), "seed"]


def flags_of(command: str) -> dict[str, str]:
    """Each spelling that the command takes, with its keyword."""
    return {spelling: _keyword(flag) for flags in _sections(command).values() for flag in flags for spelling in flag[0]}


def flag_for(keyword: str, command: str) -> str | None:
    return next((flag for flag, key in flags_of(command).items() if key == keyword), None)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="solverred",
        description="Exact rough-set attribute reduction.\n\ncommands:\n"
        + "\n".join(f"  {command:13}{purpose}" for command, (purpose, _) in COMMANDS.items()),
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"solverred {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True, help="one of those above")
    if argv and not argv[0].startswith("-") and argv[0] not in COMMANDS:
        raise unknown_name("COMMAND", argv[0], COMMANDS, "command")
    for command, (purpose, _) in COMMANDS.items():
        source, about = "FILE", "a table, a clause file or a saved reducer, or - for standard input"
        if command == "experiments":
            source, about = "FOLDER", "a folder of tables"
        if command == "check":
            about = "a table, or - for standard input"
        own = commands.add_parser(
            command,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            usage=f"%(prog)s {source}{' FOLDER' * (command in _WITH_FOLDER)} [options]",
            epilog='COLS is a list such as a,b,"c, d". Such a flag may be repeated.',
            allow_abbrev=False,
        )
        own.add_argument("file", metavar=source, help=about, nargs="?" if command == "update" else None)
        for title, flags in _sections(command).items() if command in argv else ():
            section = own.add_argument_group(title)
            for spellings, details in flags:
                section.add_argument(*spellings, **details)
    options, stray = parser.parse_known_args(argv)
    # argparse would miss an optional second argument that follows a flag.
    if options.command in _WITH_FOLDER and options.folder is None and stray and not stray[0].startswith("-"):
        options.folder = stray.pop(0)
    if stray:
        raise InputError(_about_stray(options.command, stray))
    if options.command in _WITH_FOLDER and options.folder is None:
        raise InputError(f"{options.command} needs the certificate's folder; give it after the table")
    return options


def _about_stray(command: str, stray: Sequence[str]) -> str:
    flag = next((word.partition("=")[0] for word in stray if word.startswith("--")), None)
    if flag is None:
        taken = "a file and a folder" if command in _WITH_FOLDER else "one file"
        return f"{command} takes {taken}, and got {stray[0]!r} too; join a list with commas, and quote spaces"
    nearest = difflib.get_close_matches(flag, flags_of(command), n=1, cutoff=0.75)
    hint = f"did you mean {nearest[0]}?" if nearest else f"see solverred {command} --help"
    if any(flag in flags_of(other) for other in COMMANDS):
        return f"{flag} does not apply to {command}; {hint}"
    return f"{command} has no option {flag}; {hint}"
