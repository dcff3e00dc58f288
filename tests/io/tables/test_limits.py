import gzip
import io

import pandas as pd
import pytest

from solverred.errors import InputError
from solverred.io.tables import limits, sources
from solverred.io.tables.reading import read_table
from tests.io.tables.samples import read


def test_the_limits_are_far_above_real_use():
    for rows, columns in [(10_000_000, 50), (5_000, 100_000)]:
        limits.check_size(rows, columns)
    with pytest.raises(InputError, match="cells, which is the limit"):
        limits.check_size(10_000_000, 100_000)


@pytest.mark.parametrize(
    ("text", "noun"),
    [
        ("TABLE t\nATTRIBUTES 999999999999\n", "columns"),
        ("TABLE t\nATTRIBUTES 1\na symbolic\nOBJECTS 999999999999\n", "rows"),
        ("".join(f"@attribute a{n} real\n" for n in range(10_000)) + "@data\n" + "{}\n" * 100_000, "cells"),
        ("1 2000000000:1\n0 1:1\n", "columns"),
        ("1 200000:1\n" * 5000, "cells"),
        ("1," * limits.MAX_COLUMNS + "1\n", "columns"),
    ],
    ids=["rses columns", "rses rows", "sparse arff", "libsvm columns", "libsvm cells", "csv"],
)
def test_a_declared_size_is_refused_before_it_is_allocated(text, noun):
    with pytest.raises(InputError, match=f"{noun}, which is the limit"):
        read(text)


def test_a_sparse_matrix_is_refused_by_its_shape():
    matrix = pytest.importorskip("scipy.sparse").csc_matrix((1_000_000, 10_000))
    pytest.importorskip("scipy.io").savemat(stream := io.BytesIO(), {"data": matrix})
    with pytest.raises(InputError, match="cells, which is the limit"):
        read(stream.getvalue())


def test_rows_are_counted_by_every_parser(parser, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    assert len(read("a,d\n" + "1,x\n" * 50).frame) == 50
    with pytest.raises(InputError, match="more than 50 rows"):
        read("a,d\n" + "1,x\n" * 51)


def test_parquet_is_refused_by_its_metadata(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        read(pd.DataFrame({"a": [1, 2, 3], "d": [1, 1, 2]}).to_parquet())


@pytest.mark.parametrize(("piece", "message"), [(b"1,2\n", "rows, which is"), (b"1", "a line is longer")])
def test_an_endless_stream_is_refused(piece, message):
    class Endless:
        def read(self, size):
            return piece * (size // len(piece))

    with pytest.raises(InputError, match=message):
        read_table(Endless())


def test_large_compressed_text_is_measured_before_it_is_kept(monkeypatch):
    data = gzip.compress(b"a,d\n" + b"1,x\n" * 1000)
    monkeypatch.setattr(sources, "_SMALL", 100)
    assert len(read(data).frame) == 1000
    monkeypatch.setattr(limits, "MAX_BYTES", 2000)
    with pytest.raises(InputError, match="larger than 2,000 bytes"):
        read(data)
