import datetime
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from solverred.errors import InputError, MissingExtraError
from tests.io.tables.samples import read, values

ROWS = [["a", "b", "d"], [1, "u", "x"], [2.5, "v", "y"], [1, "v", "y"]]
EXPECTED = {"a": [1, 2.5, 1], "b": ["u", "v", "v"], "d": ["x", "y", "y"]}


def workbook(change=None, **sheets):
    pytest.importorskip("python_calamine")
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def mat(**variables):
    pytest.importorskip("scipy.io").savemat(stream := io.BytesIO(), variables)
    return stream.getvalue()


def parquet(frame):
    return frame.to_parquet()


def test_the_first_sheet_with_a_table_is_read_and_the_others_are_named():
    data = workbook(notes=[["Read me"]], first=ROWS, second=[["p", "q"], [1, 2]])
    assert values(read(data)) == EXPECTED
    assert "sheet 'first' (not 'second')" in read(data).summary
    assert values(read(data, sheet="second")) == values(read(data, sheet=3)) == {"p": [1], "q": [2]}
    with pytest.raises(InputError, match="did you mean 'second'"):
        read(data, sheet="secnd")


def test_a_table_below_a_title_and_away_from_the_edge():
    rows = [["Survey"], [], *([None, None, *row] for row in ROWS)]
    assert values(read(workbook(data=rows))) == EXPECTED
    with pytest.raises(InputError, match="cell C7: 'many'"):
        read(workbook(data=[*rows, [None, None, "many", "u", "x"]]))


def test_cell_types():
    day = datetime.datetime(2020, 1, 31)
    table = read(
        workbook(data=[["a", "b", "c", "e", "d"], ["01", True, day, 0.1 + 0.7, 1], ["1", False, day, "#N/A", 2]])
    )
    assert values(table) == {
        "a": ["01", "1"],
        "b": ["TRUE", "FALSE"],
        "c": ["2020-01-31"] * 2,
        "e": [0.8, None],
        "d": [1, 2],
    }


def test_merged_cells_hold_for_each_of_their_rows():
    assert values(read(workbook(lambda sheet: sheet.merge_cells("B3:B4"), data=ROWS))) == EXPECTED


def merging(*ranges):
    return lambda sheet: [sheet.merge_cells(cells) for cells in ranges]


@pytest.mark.parametrize(
    ("above", "ranges"),
    [
        ([["Survey"], ROWS[0]], ["A1:C1"]),
        ([ROWS[0], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([["Conditions", None, "d"], ["a", "b"]], ["A1:B1", "C1:C2"]),
        ([["a", "Others"], [None, "b", "d"]], ["A1:A2", "B1:C1"]),
        ([["Survey"], ["Conditions", None, "d"], ["a", "b"]], ["A1:C1", "A2:B2", "C2:C3"]),
    ],
)
def test_merged_headings(above, ranges):
    assert values(read(workbook(merging(*ranges), data=[*above, *ROWS[1:]]))) == EXPECTED


def test_a_block_of_merged_cells_holds_for_each_of_them():
    rows = [["a", "b", "d"], ["lo", "hi", 1], ["hi", None, 2], [None, None, 1], ["a remark"]]
    table = read(workbook(merging("A3:B4", "A5:C5"), data=rows))
    assert values(table) == {"a": ["lo", "hi", "hi", "a remark"], "b": ["hi", "hi", "hi", None], "d": [1, 2, 1, None]}


def test_formulas_count_only_on_their_own_sheet():
    data = workbook(first=[*ROWS, [None, "u", "x"]], second=[*ROWS, ["=A2", "u", "x"]])
    assert values(read(data))["a"] == [1, 2.5, 1, None]
    with pytest.raises(InputError, match="cell A5 has a formula"):
        read(data, sheet="second")


def test_a_last_row_of_formulas_is_not_dropped():
    with pytest.raises(InputError, match="cell A5 has a formula"):
        read(workbook(data=[*ROWS, ["=A2", "=B2", "=C2"]]))


def test_saved_results_are_read_even_if_some_are_zero():
    source = zipfile.ZipFile(io.BytesIO(workbook(data=[["a", "d"], ["=1-1", "x"], ["=1+1", "y"]])))
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            part = source.read(name).replace(b"<v></v>", b"<v />")
            archive.writestr(name, part.replace(b"<v />", b"<v>0</v>", 1).replace(b"<v />", b"<v>2</v>"))
    assert values(read(stream.getvalue()))["a"] == [0, 2]


def test_an_archive_is_no_workbook():
    pytest.importorskip("python_calamine")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "a,d\n1,2\n")
    with pytest.raises(InputError, match="ZIP archive and no workbook"):
        read(stream.getvalue())


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("A3", "=A2*2", "cell A3 has a formula but no saved result"),
        ("A3", "#DIV/0!", "cell A3: '#DIV/0!'"),
        ("XFD1048576", "x", "which is the limit"),
        ("CV1000000", "x", "stray cells as far as CV1000000"),
    ],
)
def test_cells_that_cannot_be_used(cell, value, message):
    with pytest.raises(InputError, match=message):
        read(workbook(lambda sheet: sheet.__setitem__(cell, value), data=ROWS))


def test_parquet_keeps_types_orders_and_the_index():
    frame = pd.DataFrame(
        {
            "big": pd.array([2**53 + 1, None], "Int64"),
            "code": ["1", "2"],
            "grade": pd.Categorical(["high", None], ["low", "high"], ordered=True),
            "flag": [True, False],
        },
        index=["kim", "lee"],
    )
    table = read(parquet(frame))
    assert values(table) == {
        "big": [2**53 + 1, None],
        "code": ["1", "2"],
        "grade": ["high", None],
        "flag": ["True", "False"],
    }
    assert table.frame["grade"].dtype == frame["grade"].dtype
    assert list(table.frame.index) == ["kim", "lee"]
    with pytest.raises(InputError, match="holds lists"):
        read(parquet(pd.DataFrame({"a": [[1]], "d": [1]})))


def test_matlab():
    matrix = np.array([[1.5, 0], [np.nan, 2], [1, 2]])
    conditions = {"a1": [1.5, None, 1], "a2": [0, 2, 2]}
    assert values(read(mat(data=matrix))) == conditions
    assert values(read(mat(X=matrix, Y=[1, 2, 1]))) == {**conditions, "Y": [1, 2, 1]}
    sparse = pytest.importorskip("scipy.sparse").csc_matrix(matrix)
    assert values(read(mat(X=sparse, y=np.array(["u", "vv", "u"], object)))) == {**conditions, "y": ["u", "vv", "u"]}
    assert values(read(mat(plants={"data": matrix, "kind": [1, 2, 1], "by": "x"}))) == {
        **conditions,
        "plants.kind": [1, 2, 1],
    }
    with pytest.raises(InputError, match="X has 3 rows"):
        read(mat(X=matrix, Y=[1, 2]))
    with pytest.raises(InputError, match="found 'p', 'q'"):
        read(mat(p=matrix, q=matrix))


def test_a_matlab_file_that_would_crash_scipy():
    data = bytearray(mat(X=np.eye(3)))
    at = data.index(np.eye(3).tobytes()) - 8
    assert data[at] == 9  # the type code of doubles
    data[at] = 0
    with pytest.raises(InputError, match="not a readable MATLAB file"):
        read(bytes(data))


SAMPLES = {
    "excel": (lambda: workbook(data=ROWS), "python_calamine"),
    "parquet": (lambda: parquet(pd.DataFrame(EXPECTED)), "pyarrow.parquet"),
    "matlab": (lambda: mat(data=np.eye(9)), "scipy.io"),
}


@pytest.mark.parametrize("extra", SAMPLES)
def test_a_file_cut_short(extra):
    data = SAMPLES[extra][0]()
    with pytest.raises(InputError, match="not a readable"):
        read(data[: len(data) // 2])


@pytest.mark.parametrize("extra", ["excel", "matlab"])
def test_an_absent_extra_gives_its_install_command(extra, monkeypatch):
    make, module = SAMPLES[extra]
    data = make()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"pip install .*\[{extra}\]"):
        read(data)
