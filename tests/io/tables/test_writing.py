import csv
import os

import pandas as pd
import pytest

from solverred import cli
from solverred.errors import InputError
from solverred.io.output import whole_file
from solverred.io.tables.reading import read_table
from solverred.io.tables.writing import write_table
from solverred.table.discretization import discretize
from tests.io.tables.samples import read, values

TEXT = "id,a,b,zip,big,d\nr1,1.50,=A1+1,007,9007199254740993,Yes\nr2,NA,#N/A,7,2,yes\nr3,2e0,u,7,3,no\n"


def test_values_are_written_as_typed(tmp_path, parser):
    table = discretize(read(TEXT, case="fold"))
    write_table(table, ["a", "zip", "d"], path := tmp_path / "out.csv")
    assert path.read_text() == "id,a,zip,d\nr1,1.50,007,Yes\nr2,NA,7,yes\nr3,2e0,7,no\n"


def test_a_frame_is_written_with_its_labels_only_if_it_has_some(tmp_path):
    frame = pd.DataFrame({"a": [1.5, None], 7: ["u", "v"]})
    write_table(frame, ["a", 7], path := tmp_path / "out.tsv")
    assert path.read_text() == "a\t7\n1.5\tu\n\tv\n"
    write_table(frame.set_axis(["p", "q"]), [7], path)
    assert path.read_text() == "\t7\np\tu\nq\tv\n"


def test_in_a_workbook_text_stays_text(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    write_table(read(TEXT.replace(",b,", ",=b,"), case="keep"), ["a", "=b", "zip", "big"], path := tmp_path / "o.xlsx")
    sheet = openpyxl.load_workbook(path).active
    assert [cell.value for cell in sheet[2]] == ["r1", 1.5, "=A1+1", "007", "9007199254740993"]
    assert {sheet[name].data_type for name in ("C1", "C2", "C3")} == {"s"}
    with pytest.raises(InputError, match="a sheet cannot hold"):
        write_table(pd.DataFrame({"a": ["\x1b"]}), ["a"], path)


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "=", "'=kept", "=Sheet!'", "-x;=y"]
HARMLESS = ["-5", "+1.5e-3", "-1,5", "+", "-", "'tis", "'so'", "a\rb", "a\r\nb", "_x0041_", "_x005F_x0041_", "a=b"]


@pytest.mark.parametrize(("ending", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_formula_stays_text_in_delimited_text(tmp_path, ending, separator):
    cells = [*FORMULAS, "\t=1", " =1"]
    write_table(pd.DataFrame({"=a": cells + HARMLESS}), ["=a"], path := tmp_path / f"out.{ending}")
    with path.open(newline="") as file:
        written = [cell for (cell,) in csv.reader(file, delimiter=separator)]
    assert written == ["'" + cell for cell in ["=a", *cells]] + HARMLESS


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "parquet"])
def test_awkward_text_reads_back_the_same(tmp_path, ending, parser):
    frame = pd.DataFrame({"=a": FORMULAS + HARMLESS, "_x0042_": [0, 1] * 10})
    write_table(frame, frame.columns, path := tmp_path / f"out.{ending}")
    table = read_table(path, id=False)
    assert values(table) == frame.to_dict("list")
    write_table(table, frame.columns, again := tmp_path / f"again.{ending}")
    assert values(read_table(again, id=False)) == frame.to_dict("list")


def test_guarded_names_are_known_in_claims_and_costs(tmp_path):
    for name, text in {"t.csv": "=a,b,d\n1,1,x\n2,1,y\n", "claims": "'=a\n=a\n", "costs": "'=a,1\nb,2\n"}.items():
        (tmp_path / name).write_text(text)
    assert cli.main(["verify", f"{tmp_path}/t.csv", f"--claims={tmp_path}/claims", f"--costs={tmp_path}/costs"]) == 0


def test_parquet_keeps_the_order_of_integer_categories(tmp_path):
    frame = pd.DataFrame(
        {"rank": pd.Categorical([10, 30, None, 20], [30, 40, 10, 20], ordered=True), "d": [1, 2, 1, 2]}
    )
    write_table(frame, frame.columns, path := tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(read_table(path).frame, frame)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_overwritten(tmp_path, link):
    (source := tmp_path / "in.csv").write_text(TEXT)
    target = tmp_path / "alias.csv" if link else source
    if link:
        link(source, target)
    with pytest.raises(InputError, match="is an input"):
        write_table(read_table(source, case="keep"), ["a"], target)
    assert source.read_text() == TEXT


@pytest.mark.parametrize("inputs", ["~/in.csv", ["~/in.csv"], [None, "absent.csv", "~/in.csv"]])
def test_an_input_is_known_bare_and_under_a_tilde(tmp_path, monkeypatch, inputs):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (source := tmp_path / "in.csv").write_text(TEXT)
    with pytest.raises(InputError, match="is an input"):
        write_table(read_table(source, case="keep").frame, ["a"], source, inputs)
    assert source.read_text() == TEXT


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    path.chmod(0o640)
    with pytest.raises(KeyboardInterrupt), whole_file(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    with whole_file(path, inputs=["-", None]) as temporary:
        temporary.write_text("new")
        assert (temporary.name, path.read_text()) == (path.name, "old")
    assert (path.read_text(), list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ("new", [path], 0o640)


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [("absent/out.csv", "a", "no folder"), ("out.doc", "a", "must end in"), ("out.csv", "zap", "did you mean 'zip'")],
)
def test_bad_outputs(tmp_path, name, column, message):
    with pytest.raises(InputError, match=message):
        write_table(read(TEXT, case="keep"), [column], tmp_path / name)
    assert not list(tmp_path.iterdir())
