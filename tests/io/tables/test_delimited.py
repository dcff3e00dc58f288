import bz2
import gzip
import io
import pickle
import subprocess
import sys
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverred.errors import InputError
from solverred.io.tables import contents, delimited
from solverred.io.tables.reading import read_table
from tests.io.tables.samples import read, values

CLEAN = "sky,temp,count,play\nsun,20.5,3,no\nrain,11.25,4,yes\nsun,?,3,yes\nvery dull,7.5,12,no\nrain,20.5,4,no\n"
HEADER, BODY = CLEAN.split("\n", 1)


def quoted(quote, separator=","):
    return "".join(separator.join(quote + c + quote for c in line.split(",")) + "\n" for line in CLEAN.splitlines())


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   ").replace("very dull", '"very dull"'),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": quoted('"').replace(".", ","),
    "double quotes": quoted('"'),
    "single quotes": quoted("'"),
    "quotes after spaces": quoted('"', ", "),
    "padding": CLEAN.replace(",", " , "),
    "no-break spaces": CLEAN.replace("sun,20", "sun\u00a0,20"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "empty rows": "\n" + CLEAN.replace("yes\n", "yes\n\n  \n,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after header only": HEADER + ",\n" + BODY,
    "padded by another locale": CLEAN.replace("\n", ";;\n"),
    "padded where a row has fewer commas": "sky;temp;count;play,\n"
    + BODY.replace(",", ";").replace(".", ",").replace("3;yes", "3;yes,"),
    "a title in brackets": "[Weather data]\n" + CLEAN,
    "title": "Weather in June\n\n" + CLEAN,
    "padded title": "Weather,,,\n,,,\n" + CLEAN,
    "export details": "Exported by,Kim\nDate,2020-01-01\n\n" + CLEAN,
    "group names": "Weather,,Other,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "whole numbers with a point": CLEAN.replace(",3,no", ",3.0,no"),
    "empty for missing": CLEAN.replace("?", ""),
    "<null> for missing": CLEAN.replace("?", "<null>"),
    "NA for missing": CLEAN.replace("?", "NA"),
}


def test_the_clean_file():
    table = read(CLEAN)
    assert values(table) == {
        "sky": ["sun", "rain", "sun", "very dull", "rain"],
        "temp": [20.5, 11.25, None, 7.5, 20.5],
        "count": [3, 4, 3, 12, 4],
        "play": ["no", "yes", "yes", "no", "no"],
    }
    assert [str(dtype) for dtype in table.frame.dtypes] == ["category", "float64", "int64", "category"]
    assert table.summary == (
        "5 rows, 3 conditions (1 nominal, 2 numeric), decision 'play' ('no', 'yes'); comma-separated text"
    )


@pytest.mark.parametrize("name", SAME)
def test_other_ways_to_save_it_give_the_same_table(name, parser):
    pd.testing.assert_frame_equal(read(SAME[name]).frame, read(CLEAN).frame)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "天气,温度,数量,类别"),
        ("cp1252", "météo,température,quantité,décision"),
        ("cp1251", "небо,тепло,число,игра"),
    ],
)
def test_encodings(encoding, header):
    data = f"{header}\n{BODY}".encode(encoding)
    assert list(read(data).frame) == list(read(data, encoding=encoding).frame) == header.split(",")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    assert values(read((CLEAN + BODY * 3000 + "café,1,1,no\n").encode(encoding)))["sky"][-1] == "café"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, None),
        ("sun,hot,no\nrain,hot,yes\nsun,cold,no\n", None),
        ("a,b,a,x\nb,b,c,y\nc,a,c,x\n", None),
        ("5.1,3.5,1.4,rare\n" + "4.9,3.0,1.4,x\n6.2,2.2,4.5,y\n" * 6, None),
        ("0,1,2\n1,0,2\n2,1,0\n", None),
        ("x,,\nx,1,y\nz,2,y\nx,2,n\n", None),
        ("sky,wind,play\nsun,low,no\nrain,high,yes\n", "sky wind play"),
        ("a,b,c,d\na,b,a,x\nb,b,c,y\nc,a,c,x\n", "a b c d"),
        ("2019,2020,class\n5,6,x\n7,8,y\n5,9,x\n", "2019 2020 class"),
        ("0,1,2,3\n" + "1,0,1,0\n0,1,1,1\n" * 12, "0 1 2 3"),
        ("1,2,3,class\n" + "1,2,3,x\n2,1,1,y\n" * 5, "1 2 3 class"),
        ("1,2,3,x\n" + "1,2,3,x\n2,1,1,y\n" * 5, None),
        ("Na,Mg,Type\n13.6,4.4,1\n13.8,3.6,2\n", "Na Mg Type"),
    ],
)
def test_the_header_is_found_or_found_absent(text, names):
    frame, lines = read(text).frame, text.splitlines()
    assert len(frame) == len(lines) - bool(names)
    assert list(frame) == (names.split() if names else [f"a{n + 1}" for n in range(lines[0].count(",") + 1)])


def test_header_overrides():
    assert list(read("1,2,3\n4,5,6\n", header=True).frame) == ["1", "2", "3"]
    assert values(read("p,q\nr,s\n", header=False)) == {"a1": ["p", "r"], "a2": ["q", "s"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\nsun,1.5,3\n" + BODY, "line 8 has 3 values where 4"),
        (CLEAN.replace("12,no", "12,") + "sun,1.5,3\n", "line 7 has 3 values"),
        (CLEAN + "sun,1.5,3,no,extra\n", "line 7 has 5 values"),
        (HEADER + "\n" + BODY.replace("\n", ",9\n"), "line 2 has 5 values"),
        (CLEAN.replace("\n", ",\n") + "sun,1,5,3,no\n", "'no' lies beyond the last heading"),
        (CLEAN.replace("4,yes", '4,"yes'), "line 3 has a quote that is not closed"),
        (CLEAN.replace("count", "temp"), "columns 2 and 3 are both named 'temp'"),
        ("Title\n\n" + CLEAN.replace("11.25", "warm"), "line 5: 'warm' is not a number.*--nominal temp"),
        (CLEAN.replace("11.25", "inf"), "line 3: 'inf' is not a number"),
        (CLEAN + "Total,59.75,26,\n", "line 7 looks like a row of totals"),
        ("a,b\n" + "u,x\nv,y\n" * 5 + "a,b\nu,x\n", "line 12 repeats the header"),
        ("warm,2,2,many\n" + "1,1,2,4\n2,2,1,5\n" * 3, "line 1 could be.*--no-header"),
        (HEADER + "\n", "no rows"),
        ("", "empty"),
        ("\n \n", "no table"),
        ("class\nx\ny\n", "no condition column.*--separator"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip data is damaged"),
        (bytes(range(256)) * 4, "neither text nor"),
    ],
)
def test_what_is_broken_is_placed_and_named(text, message, parser):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_quoted_cells_may_hold_separators_and_line_breaks(line_end, parser):
    table = read(('a,b,d\n"x, y",1,\n' + '"two\nlines",2,"say ""no"""\n' * 4).replace("\n", line_end))
    assert values(table)["a"][:2] == ["x, y", "two\nlines"]
    assert values(table)["d"][:2] == [None, 'say "no"']


def test_rows_of_separators_are_no_rows_among_measurements(parser):
    text = "a,b\n" + "".join(f"{row / 8},{'xy'[row % 2]}\n" for row in range(30))
    pd.testing.assert_frame_equal(read(text + ",\n , \n").frame, read(text).frame)


def outcome(text):
    try:
        return values(read(text, header=False, id=False, decision=False, case="keep"))
    except InputError as error:
        return str(error)


CELLS = st.sampled_from(
    ["1", "2.5", "01", "u", "", " ", " v", '"w"', '""', '"x,y"', '"a\nb"', '5"', '"', ' "z"', "é", "\0"]
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.lists(CELLS, max_size=4), max_size=4),
    separator=st.sampled_from(",;\t "),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_arrow_reads_every_text_as_the_standard_library_does(rows, separator, line_end):
    text = line_end.join(separator.join(row) for row in [["1", "u", "x"]] * 5 + rows)
    with mock.patch.object(delimited, "_parse", return_value=None):
        expected = outcome(text)
    assert outcome(text) == expected


@pytest.mark.parametrize("name", ["semicolons", "CRLF", "double quotes", "title", "UTF-16", "empty columns", "padding"])
def test_ordinary_text_is_not_read_row_by_row(name, monkeypatch):
    monkeypatch.delattr(contents, "_transposed")
    assert values(read(SAME[name])) == values(read(CLEAN))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('[{"a": 1, "d": 2}]', "JSON"),
        ('{"a": 1, "d": 2}\n{"a": 2, "d": 1}\n', "JSON"),
        ('<?xml version="1.0"?>\n<dataset>\n', "XML"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        ("NAME: t\nATTRIBUTES: 2\nOBJECTS: 1\n1 2\n", "Rough Set Library"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3", mtime=0), "R data"),
        (pickle.dumps([1, 2], 4), "pickle"),
        (bz2.compress(CLEAN.encode()), "bzip2"),
        (b"MATLAB 7.3 MAT-file\0", "MATLAB 7.3"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_its_name(content, name):
    with pytest.raises(InputError, match=f"this is .*{name}"):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decision": "pley"}, "did you mean 'play'"),
        ({"decision": "play", "ignore": "play"}, "both the decision and ignored"),
        ({"nominal": "temp", "numeric": "temp"}, "both nominal and numeric"),
        ({"encoding": "klingon"}, "is unknown"),
        ({"encoding": "utf-32"}, "not valid utf-32"),
        ({"separator": "::"}, "one character"),
        ({"case": "upper"}, "fold, keep"),
        ({"sheet": 1}, "for workbooks"),
        ({"format": "json"}, "must be one of"),
        ({"header": 0}, "True, False or None"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


def test_sources(tmp_path, monkeypatch):
    path = tmp_path / "weather.csv"
    path.write_text(CLEAN)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    with path.open() as opened:
        for source in (path, str(path), opened, "-", io.StringIO(CLEAN)):
            assert values(read_table(source)) == values(read(CLEAN))
    assert read_table(path).summary.startswith("weather.csv: 5 rows")
    assert values(read(CLEAN.replace(",", ":"), separator=":")) == values(read(CLEAN))
    for wrong in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(wrong)


def test_a_table_pickles_with_its_cells_as_typed(parser):
    copy = pickle.loads(pickle.dumps(read(CLEAN.replace("7.5", "7.50"))))
    assert values(copy) == values(read(CLEAN))
    assert "7.50" in copy.origin.columns["temp"].cells().typed


def test_reading_text_imports_no_optional_library():
    script = (
        "import io, sys; from solverred.io.tables.reading import read_table; read_table(io.StringIO('a,b\\n1,2'));"
        "print(*{'scipy.io', 'openpyxl', 'python_calamine', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_a_doubtful_header_is_named_in_the_summary():
    words, remark = "sunny,hot,no\nrain,mild,yes\ncloud,cool,yes\n", "first row taken as the header"
    assert remark in read(words).summary
    assert remark not in read(words, header=True).summary
    assert remark not in read("sky,degrees,play\nrain,12,yes\ncloud,15,no\n").summary
