"""Random tables, written by other people's writers where there is one, must come back unchanged."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solverred.io.tables.reading import read_table
from solverred.io.tables.writing import write_table
from tests.io.tables.samples import read, values

WORDS = st.sampled_from(
    ["sun", "light rain", "None", "NA", "a,b", "x;y", "it's", 'say "no"', "天气", "é", "=1+1", "5%", "-x"]
)
INTEGERS = st.integers(-(10**13), 10**13).map(lambda number: 10 * number) | st.integers(0, 3)  # none like -999
FRACTIONS = st.integers(-(10**6), 10**6).map(lambda number: number / 64)
examples = settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))


@st.composite
def tables(draw, kinds=(WORDS, INTEGERS, FRACTIONS)):
    rows = draw(st.integers(2, 8))
    table = {}
    for index in range(draw(st.integers(1, 4))):
        kind = draw(st.sampled_from(kinds))
        first = "sun" if kind is WORDS else draw(kind)
        table[f"c{index + 1}"] = [first, *draw(st.lists(kind | st.none(), min_size=rows - 1, max_size=rows - 1))]
    return {**table, "class": [row % 2 for row in range(rows)]}


def rows_of(table, missing, quote=str):
    cell = lambda value: missing if value is None else quote(value) if isinstance(value, str) else str(value)  # noqa: E731
    return [[cell(value) for value in row] for row in zip(*table.values(), strict=True)]


def escaped(text):
    return "'" + text.replace("'", "\\'") + "'"


def is_text(column):
    return isinstance(column[0], str)


def as_csv(table, separator=",", quoting=csv.QUOTE_MINIMAL):
    csv.writer(stream := io.StringIO(), delimiter=separator, quoting=quoting).writerows([table, *rows_of(table, "?")])
    return stream.getvalue()


def as_arff(table, sparse=False, roles=""):
    lines = ["@relation r"]
    for name, column in table.items():
        domain = ",".join(escaped(value) for value in dict.fromkeys(column) if isinstance(value, str))
        lines.append(f"@attribute {name} " + (f"{{{domain}}}" if is_text(column) else "numeric"))
    lines += [roles, "@data"]
    for row in rows_of(table, "<null>" if roles else "?", escaped):
        entries = [f"{index} {cell}" for index, cell in enumerate(row) if cell not in ("0", "'sun'")]
        lines.append("{" + ", ".join(entries) + "}" if sparse else ",".join(row))
    return "\n".join(lines)


def as_rses(table):
    declared = [f"{name} {'symbolic' if is_text(column) else 'numeric 6'}" for name, column in table.items()]
    rows = [" ".join(row) for row in rows_of(table, "MISSING", escaped)]
    return "\n".join(["TABLE t", f"ATTRIBUTES {len(table)}", *declared, f"OBJECTS {len(rows)}", *rows])


def as_isf(table):
    declared = [f"+ {name}: ({'nominal' if is_text(column) else 'continuous'})" for name, column in table.items()]
    rows = ["\t".join(row) for row in rows_of(table, "?", escaped)]
    return "\n".join(["**ATTRIBUTES", *declared, "decision: class", "**EXAMPLES", *rows, "**END"])


def as_rseslib(table):
    declared = [f"{name} {'nominal' if is_text(column) else 'numeric'}" for name, column in table.items()]
    rows = [",".join(row) for row in rows_of(table, "gap", escaped)]
    return "\n".join([r"\beginheader", "missing_value gap", *declared, r"\endheader", *rows])


def as_excel(table):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    for row in book.active:
        for cell in row:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def as_parquet(table):
    return pd.DataFrame({name: pd.array(column) for name, column in table.items()}).to_parquet()


WRITERS = {
    "gzip": lambda table: gzip.compress(as_csv(table).encode("utf-16")),
    "arff": as_arff,
    "sparse arff": lambda table: as_arff(table, sparse=True),
    "keel": lambda table: as_arff(table, roles="@outputs class"),
    "rses": as_rses,
    "isf": as_isf,
    "rseslib": as_rseslib,
    "excel": as_excel,
    "parquet": as_parquet,
}


@pytest.mark.parametrize("format", WRITERS)
@examples
@given(table=tables())
def test_formats(format, table):
    assert values(read(WRITERS[format](table), id=False)) == table


@examples
@given(table=tables(), separator=st.sampled_from(",;\t| "), quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_delimited_text(parser, table, separator, quoting):
    assert values(read(as_csv(table, separator, quoting), id=False)) == table


@examples
@given(table=tables(kinds=(INTEGERS, FRACTIONS)))
def test_matlab(monkeypatch, table):
    scipy_io = pytest.importorskip("scipy.io")
    # A process per example would be slow.
    monkeypatch.setattr("solverred.io.tables.stored._load_apart", lambda data: scipy_io.loadmat(io.BytesIO(data)))
    matrix = np.array(list(table.values()), dtype=float).T
    scipy_io.savemat(stream := io.BytesIO(), {"X": matrix[:, :-1], "Y": matrix[:, -1:]})
    assert list(values(read(stream.getvalue(), id=False)).values()) == list(table.values())


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
@examples
@given(table=tables())
def test_what_we_write(tmp_path, ending, table):
    for module in {"xlsx": ["openpyxl", "python_calamine"]}.get(ending, []):
        pytest.importorskip(module)
    write_table(read(as_csv(table), id=False), list(table), path := tmp_path / f"out.{ending}")
    assert values(read_table(path, id=False)) == table
