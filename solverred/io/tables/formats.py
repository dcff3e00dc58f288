"""Which reader a file needs. The content decides, since .dat, .data and .tab each stand for several formats."""

from __future__ import annotations

import itertools
import re

from solverred.errors import InputError
from solverred.io.tables.contents import FileTable, Hints
from solverred.io.tables.declared import read_arff, read_isf, read_lers, read_rses, read_rseslib, statements
from solverred.io.tables.delimited import read_delimited
from solverred.io.tables.excel import read_excel
from solverred.io.tables.sources import WINDOWS_ENCODINGS, Text, as_text, binary_format
from solverred.io.tables.stored import read_libsvm, read_matlab, read_parquet

_DECLARED = {"arff": read_arff, "rses": read_rses, "rseslib": read_rseslib, "isf": read_isf, "lers": read_lers}
_OPENINGS = {
    "arff": r"@(relation|attribute)\s",
    "isf": r"\*\*\s*ATTRIBUTES",
    "rses": r"(TABLE\s.*\n)?ATTRIBUTES\s+\d+\s",
    "rseslib": r"\\beginheader",
    "lers": r"<\s*[axd]\s+[axd][\s>]|<.*>\s*\[|\[ +[^\W\d][^],;\n]*\s\]\n",
    "libsvm": r"([-+\d.e]+\n)*[-+\d.e]+(\s+qid:\d+)?\s+[1-9]?\d+:[-+\d.e]+([ \t]+\d+:|\s*#|\n)",
}
"""How the first few lines begin, not counting comments."""
_OPENING_LINES, _OPENING_WIDTH = 5, 1000
_FOREIGN = {
    "a bzip2, xz, 7-Zip, zstd or RAR archive; unpack it": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a",
    "a Git LFS pointer to a file; get the file with git lfs pull": rb"version https://git-lfs",
    "a MATLAB 7.3 file; save it again with save(..., '-v7')": rb"MATLAB 7\.3",
}
_FOREIGN |= {
    f"{name}, which is not read; save the table as CSV": opening
    for name, opening in {
        "JSON": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{\["])',
        "XML or HTML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b",
        "a PDF document": rb"%PDF-",
        "an SPSS file": rb"\$FL[23]@",
        "a Stata file": rb"<stata_dta>",
        "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*",
        "an R data file": rb"RD[ABX][23]\n|X\n\0\0",
        "an HDF5 file": rb"\x89HDF",
        "a Feather or Arrow file": rb"ARROW1\0",
        "a NumPy file": rb"\x93NUMPY",
        "a Python pickle": rb"\x80[\x02-\x05]",
        "an SQLite database": rb"SQLite format 3\0",
        "a Matrix Market file": rb"%%MatrixMarket",
        "a file of the Rough Set Library (RSL)": rb"NAME:.*\s+ATTRIBUTES:",
    }.items()
}


def read_file(
    data: bytes, format: str | None, encoding: str | None, earlier_encoding: str | None, hints: Hints
) -> tuple[FileTable, str | None]:
    """The cells of a file, and its encoding if it is text."""
    for what, opening in _FOREIGN.items() if format != "text" else ():
        if re.match(opening, data[:_OPENING_WIDTH]):
            raise InputError(f"this is {what}")
    format = format or binary_format(data)
    if format == "excel":
        return read_excel(data, hints), None
    if hints.sheet is not None:
        raise InputError("sheet= (--sheet) is for workbooks, and this is not one")
    if format in ("parquet", "matlab"):
        return read_parquet(data) if format == "parquet" else read_matlab(data), None
    # A few more rows are too little to tell code pages apart, so the first file's one is the only candidate.
    text = as_text(data, encoding, (earlier_encoding,) if earlier_encoding in WINDOWS_ENCODINGS else WINDOWS_ENCODINGS)
    format = "arff" if format == "keel" else format or _text_format(text)
    if format in _DECLARED:
        table = _DECLARED[format](text)
    else:
        table = read_libsvm(text, hints) if format == "libsvm" else read_delimited(text, hints)
    table.notes += text.notes()
    return table, text.encoding


def _text_format(text: Text) -> str:
    first = itertools.islice(statements(text, "%#$!"), _OPENING_LINES)
    opening = "".join(line[:_OPENING_WIDTH] + "\n" for _, line in first)
    return next((name for name, pattern in _OPENINGS.items() if re.match(pattern, opening, re.IGNORECASE)), "text")
