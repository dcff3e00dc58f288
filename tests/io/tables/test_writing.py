import os

import pandas as pd
import pytest

from solverred.errors import InputError
from solverred.io.output import whole_file
from solverred.io.tables.reading import read_table
from solverred.io.tables.writing import write_table
from solverred.table.discretization import discretize
from tests.io.tables.samples import read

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
