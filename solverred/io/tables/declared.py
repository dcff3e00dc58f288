"""Files that declare their attributes above rows of quoted or bare values: ARFF, RSES, Rseslib, jMAF and LERS."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from solverred.common.options import existing
from solverred.errors import InputError, unknown_name
from solverred.io.tables.contents import FileColumn, FileTable, NumberedRow, RowSource, clean
from solverred.io.tables.limits import check_size
from solverred.io.tables.sources import Text

Statement = tuple[int, str]
"""A line without its comment, with its number."""

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_WORD = re.compile(rf"""[\s,]*+({_QUOTED}|[^\s,'"][^\s,]*+)""")
_FIELD = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,]*+)\s*+(?:,|$)""")
_ARFF_KEYWORD = re.compile(r"@(relation|attribute|input|output|data)s?\b\s*(.*)|#.*", re.IGNORECASE)
_ARFF_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(.+)")
_ARFF_ENTRY = re.compile(rf"""\s*+(\d{{1,9}})\s++({_QUOTED}|(?!['"])[^,}}]*+)\s*+(?:,|}}$)""")
_ARFF_WEIGHT = re.compile(r"[,\s]\{[\d.eE+\-\s]++\}$")
_ISF_SECTION = re.compile(r"\*{1,2}\s*(ATTRIBUTES|PREFERENCES|EXAMPLES|END)", re.IGNORECASE)
_ISF_ATTRIBUTE = re.compile(
    r"([+-]?)([^:]+):\s*(?:\((continuous|integer|numbercoded)\)|\(nominal\)|\[(.*)\])[\s,]*(\w*)", re.IGNORECASE
)
_ISF_PREFERENCE = re.compile(r"([^:]+):\s*(gain|cost|none)", re.IGNORECASE)
_RSESLIB_WORDS = ("conditional", "decision", "text", "skip", "numeric", "nominal")


def statements(text: Text, comment_marks: str, after: int = 0) -> Iterator[Statement]:
    """The lines that say something. A comment starts with a word, so that 50% and C# are values."""
    has_mark = re.compile(f"[{comment_marks}]").search
    comment = re.compile(rf"""(?<![^\s,{{])({_QUOTED})|(?<![^\s,'"}}])[{comment_marks}].*""")
    for number, line in itertools.islice(enumerate(text.lines(), 1), after, None):
        if line := (comment.sub(r"\1", line) if has_mark(line) else line).strip():
            yield number, line


def _unquote(token: str) -> str:
    """A question mark or nothing keeps its quotes, which say that it is a value and not a gap."""
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    text = re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), token[1:-1])
    return f"'{text}'" if text in ("", "?") else text


def _name_of(token: str) -> str:
    return clean(_unquote(token.strip()))


def _split(number: int, line: str, at_spaces: bool = True) -> list[str]:
    """The values between commas, and between spaces too if `at_spaces` or there is no comma. Quotes protect both."""
    at_spaces = at_spaces or "," not in line
    if "'" not in line and '"' not in line:
        return line.replace(",", " ").split() if at_spaces else line.split(",")
    values, position = [], 0
    while position < len(line) and (value := (_WORD if at_spaces else _FIELD).match(line, position)):
        values.append(_unquote(value[1]))
        position = value.end()
    if line[position:].replace(",", "").strip():
        raise InputError(f"line {number} has a quote that is not closed, or text right after one; mend it")
    return values + [""] * (not at_spaces and line.endswith(","))


def _unexpected(number: int, line: str, wanted: str) -> InputError:
    return InputError(f"line {number}: expected {wanted}, found {line[:60]!r}")


def _table(format: str, columns: list[FileColumn], rows: RowSource) -> FileTable:
    if not columns or not all(column.name for column in columns):
        raise InputError(f"this {format} file declares no attributes, or one without a name")
    return FileTable(format, columns).fill(rows, "give it one value per declared attribute, with ? for a missing one")


def _next(lines: Iterator[Statement], wanted: str) -> Statement:
    if not (statement := next(lines, None)):
        raise InputError(f"the file has no {wanted}; add it")
    return statement


def read_arff(text: Text) -> FileTable:
    """Weka's ARFF, and KEEL's, which adds @inputs and @outputs. The libraries for it fail on strings or dates."""
    columns: list[FileColumn] = []
    roles: dict[str, set[object]] = {}
    lines, keyword = statements(text, "%"), ""
    while keyword != "data":
        number, line = _next(lines, "@data line")
        if not (statement := _ARFF_KEYWORD.fullmatch(line)):
            raise _unexpected(number, line, "@relation, @attribute or @data")
        keyword = (statement[1] or "").lower()
        if keyword == "attribute":
            columns.append(_arff_column(number, statement[2]))
            check_size(columns=len(columns))
        elif keyword in ("input", "output"):
            names = [_name_of(name) for name in statement[2].split(",") if name.strip()]
            known = dict.fromkeys(column.name for column in columns)
            roles[keyword] = set(existing(f"line {number}", names, known, "attribute"))
    others = [column for column in columns if roles.get("input") and column.name not in roles["input"]]
    for column in others:
        column.role = "unused"
    for column in [each for each in columns if each.name in roles.get("output", ())] or others[-1:]:
        column.role = "decision"
    # A sparse row of a few bytes stands for a whole row of cells.
    check_size(sum(1 for _ in statements(text, "%", number)) if b"{" in text.utf8 else 0, len(columns))
    return _table("KEEL" if roles else "ARFF", columns, lambda: _arff_rows(text, number, columns))


def _arff_column(number: int, declaration: str) -> FileColumn:
    if not (parts := _ARFF_ATTRIBUTE.fullmatch(declaration)):
        raise _unexpected(number, declaration, "an attribute's name and type")
    name, kind = _name_of(parts[1]), parts[2]
    if kind.startswith("{") and kind.endswith("}"):
        return FileColumn(name, "nominal", _split(number, kind[1:-1].strip(), at_spaces=False))
    if kind.lower().startswith(("numeric", "real", "integer")):
        return FileColumn(name, "numeric")
    if kind.lower().startswith(("string", "date")):
        return FileColumn(name, "nominal")
    raise _unexpected(number, kind, f"numeric, string, date or {{values}} as the type of {name!r}")


def _arff_rows(text: Text, after: int, columns: Sequence[FileColumn]) -> Iterator[NumberedRow]:
    # What a sparse row leaves out is zero, which for a nominal attribute means its first value.
    omitted = [each.domain[0] if each.domain else "0" if each.kind == "numeric" else "?" for each in columns]
    last, may_end_in_mark = len(columns) - 1, any("%" in value for value in columns[-1].domain or ())
    for number, line in statements(text, "%", after):
        if line.endswith("}"):
            line = _ARFF_WEIGHT.sub("", line).rstrip(", \t")  # a row's weight has no bearing on reducts
        row = _sparse_row(number, line, omitted) if line[:1] == "{" else _split(number, line, at_spaces=False)
        if len(row) > last and "%" in row[last] and not may_end_in_mark and not line.endswith(("'", '"', "}")):
            row = [*row[:last], row[last].partition("%")[0]]  # Weka needs no space before a comment
        yield number, row


def _sparse_row(number: int, line: str, omitted: Sequence[str]) -> list[str]:
    row, position, given = list(omitted), 1, set()
    while entry := _ARFF_ENTRY.match(line, position):
        index, position = int(entry[1]), entry.end()
        if index >= len(row) or index in given:
            raise InputError(f"line {number}: index {index} is repeated, or beyond the {len(row)} attributes; mend it")
        given.add(index)
        row[index] = _unquote(entry[2])
    if not line.endswith("}") or line[position:].strip() not in ("", "}"):
        raise _unexpected(number, line[position:], "a sparse row like {0 x, 3 y}")
    return row


def read_rses(text: Text) -> FileTable:
    """TABLE name, ATTRIBUTES n, n declarations, OBJECTS m, and m rows with the decision last."""
    lines = itertools.dropwhile(lambda each: each[1].upper().startswith("TABLE"), statements(text, "#$%"))

    def count(keyword: str) -> tuple[int, int]:
        number, line = _next(lines, keyword)
        if not (parts := re.fullmatch(rf"{keyword}\s+(\d{{1,30}})", line, re.IGNORECASE)):
            raise _unexpected(number, line, f"{keyword} and a count")
        return number, int(parts[1])

    columns = []
    check_size(columns=(width := count("ATTRIBUTES")[1]))
    for number, line in itertools.islice(lines, width):
        name, kind, *_ = *_split(number, line), "", ""
        if kind.lower() not in ("symbolic", "numeric"):
            raise _unexpected(number, line, "an attribute's name, then symbolic or numeric")
        columns.append(FileColumn(clean(name), "numeric" if kind.lower() == "numeric" else "nominal"))
    number, objects = count("OBJECTS")
    check_size(objects, width)
    table = _table("RSES", columns, lambda: ((at, _split(at, row)) for at, row in statements(text, "#$%", number)))
    if len(table) != objects:
        raise InputError(f"line {number} declares {objects:,} objects, but {len(table):,} follow; correct the count")
    columns[-1].role = "decision"
    return table.respell(lambda cell: "?" if cell.upper() in ("MISSING", "NULL") else cell)


def read_rseslib(text: Text) -> FileTable:
    r"""\beginheader, a line for each attribute with its role and type, \endheader, and the rows."""
    lines, columns, missing = statements(text, "#"), [], set()
    _next(lines, r"\beginheader")
    while not (statement := _next(lines, r"\endheader"))[1].startswith("\\"):
        number, line = statement
        name, *words = _split(number, line.partition("{")[0]) or [""]
        if name.lower() == "missing_value":
            missing.update(words)
            continue
        # A keyword may be cut short.
        said = {next((full for full in _RSESLIB_WORDS if full.startswith(word.lower())), None) for word in words}
        if None in said or said.isdisjoint(("numeric", "nominal", "text", "skip")):
            raise _unexpected(number, line, "a name, conditional or decision, and numeric or nominal")
        columns.append(column := FileColumn(clean(name), "numeric" if "numeric" in said else "nominal"))
        column.role = "unused" if said & {"text", "skip"} else "decision" if "decision" in said else None

    def rows() -> Iterator[NumberedRow]:
        for number, line in statements(text, "#", statement[0]):
            yield number, _split(number, line.removesuffix("."), at_spaces=False)  # a row may end in a period

    return _table("Rseslib", columns, rows).mark_missing(missing)


def read_isf(text: Text) -> FileTable:
    """jMAF's **ATTRIBUTES, **PREFERENCES, **EXAMPLES and **END. A list of values is in rising order."""
    lines, section = statements(text, "#%"), ""
    columns: dict[str, FileColumn] = {}
    by_folded: dict[str, FileColumn] = {}

    def declared(token: str) -> FileColumn:
        if not (column := columns.get(name := _name_of(token)) or by_folded.get(name.casefold())):
            raise unknown_name(f"line {number}", name, columns, "attribute")
        return column

    while section != "EXAMPLES":
        number, line = _next(lines, "**EXAMPLES")
        if heading := _ISF_SECTION.fullmatch(line):
            section = heading[1].upper()
        elif section == "ATTRIBUTES" and (parts := _ISF_ATTRIBUTE.fullmatch(line)):
            sign, name, is_numeric, listing, role = parts.groups()
            column = FileColumn(name := _name_of(name), "numeric" if is_numeric else "nominal", ordered=bool(listing))
            if columns.setdefault(name, column) is not column:
                raise InputError(f"line {number} declares {name!r} again; rename it")
            by_folded[name.casefold()], column.domain = column, _split(number, listing) if listing else None
            is_unused = sign == "-" or role.lower() == "description"
            column.role = "decision" if role.lower() == "decision" else "unused" if is_unused else None
        elif section == "ATTRIBUTES" and (parts := re.fullmatch(r"(?i)decision\s*:(.+)", line)):
            declared(parts[1]).role = "decision"
        elif section == "PREFERENCES" and (parts := _ISF_PREFERENCE.fullmatch(line)):
            declared(parts[1]).preference = parts[2].lower()
        elif section == "PREFERENCES":
            raise _unexpected(number, line, "name: gain, cost or none")
        else:
            raise _unexpected(number, line, "+ name: (continuous), (integer), (nominal) or [values]; or decision: name")

    def rows() -> Iterator[NumberedRow]:
        examples = itertools.takewhile(lambda each: not _ISF_SECTION.fullmatch(each[1]), statements(text, "#%", number))
        return ((at, _split(at, row)) for at, row in examples)

    return _table("jMAF", list(columns.values()), rows)


def read_lers(text: Text) -> FileTable:
    """< a x d > for attribute, ignored and decision; [ the names ]; and rows, which like those may span lines."""

    def uncommented(after: int) -> Iterator[Statement]:
        return ((at, line.partition("!")[0].strip()) for at, line in statements(text, "!", after))

    lines, opening = uncommented(0), list[str]()
    while not opening or "]" not in opening[-1]:
        number, line = _next(lines, "] to close the names")
        opening.append(line)
    if not (parts := re.fullmatch(r"(?:<([^>]*)>)?\s*\[([^]]*)\]", " ".join(opening))):
        raise _unexpected(number, line, "< a a d >, and then [ the names ] to the end of a line")
    columns = [FileColumn(clean(name)) for name in parts[2].split()]
    letters = (parts[1] or "a " * (len(columns) - 1) + "d").lower().split()
    if len(letters) != len(columns):
        raise InputError(f"line {number}: there are {len(columns)} names for {len(letters)} letters in < >; mend it")
    for column, letter in zip(columns, letters, strict=True):
        column.role = "decision" if letter == "d" else "unused" if letter == "x" else None

    def rows() -> Iterator[NumberedRow]:
        start, row = 0, list[str]()
        for at, line in uncommented(number):
            if row and len(row) + len(line.split()) > len(columns):
                yield start, row
                row = []
            start = start if row else at
            row += line.split()
        yield from [(start, row)] * bool(row)

    # Lost, "do not care" and attribute-concept values are all gaps. The criterion's `missing` says what a gap matches.
    return _table("LERS", columns, rows).mark_missing({"*", "-"})
