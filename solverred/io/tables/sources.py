"""From a path, standard input or an open file to bytes, and from bytes to text."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from solverred.errors import InputError
from solverred.io.tables.limits import TextMeter, check_bytes

Source = str | os.PathLike[str] | IO[Any]

WINDOWS_ENCODINGS = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs")
_UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
_BINARY_SIGNATURES = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet", b"MATLAB ": "matlab"}
_GZIP = b"\x1f\x8b"
_OPENING = 4096  # the bytes that tell text from a binary format
_BLOCK = 4 << 20
_SMALL = 128 << 20  # content up to this size is kept without being measured first
_ENCODING_REMEDY = "name its encoding with encoding=, as in --encoding gbk or --encoding cp1250"


@dataclass(frozen=True)
class Text:
    utf8: bytes
    encoding: str
    """That of the file."""
    guessed: bool = False
    """Whether the detector was unsure of it."""

    def lines(self, newline: str | None = None) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.utf8), "utf-8", newline=newline)

    def notes(self) -> list[str]:
        """For a table's summary. A guess comes with a cell, by which the user can judge it."""
        if not self.guessed or self.utf8.isascii():
            return [self.encoding] * (self.encoding not in ("ascii", "utf-8", "utf-8-sig"))
        line = next(line for line in self.lines() if not line.isascii())
        cell = next(cell for cell in re.split(r'[,;|\t"\n]', line) if not cell.isascii())
        return [f"unsure of the encoding: as {self.encoding} a cell reads {cell[:40]!r} (if not, {_ENCODING_REMEDY})"]


def as_text(data: bytes, encoding: str | None, candidates: tuple[str, ...] = WINDOWS_ENCODINGS) -> Text:
    if encoding is None and data.isascii() and b"\0" not in data[:_OPENING]:
        return Text(data, "ascii")  # the detector takes longer to load than most tables take to read
    guessed = False
    if encoding is None:
        import chardet

        found = chardet.detect(data, include_encodings=_UNICODE_ENCODINGS + candidates, max_bytes=len(data))
        encoding, guessed = found["encoding"], found["confidence"] < chardet.MINIMUM_THRESHOLD
    if encoding is None:
        raise InputError(f"this is neither text nor a known table format; if it is text, {_ENCODING_REMEDY}")
    try:
        return Text(data.decode(encoding).lstrip("\ufeff").encode(), codecs.lookup(encoding).name, guessed)
    except LookupError:
        raise InputError(f"encoding (--encoding): {encoding!r} is unknown; try utf-8, gbk or cp1252") from None
    except UnicodeError:
        raise InputError(f"the text is not valid {encoding}; {_ENCODING_REMEDY}") from None


def binary_format(data: bytes) -> str | None:
    """The format that the first bytes announce. A heading such as PAR1 is told apart by the lack of zero bytes."""
    signed = (name for signature, name in _BINARY_SIGNATURES.items() if data.startswith(signature))
    return next(signed, None) if b"\0" in data[:_OPENING] else None


def path_of(source: Source) -> Path | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike) or str(name) in ("-", "<stdin>"):
        return None
    return Path(os.path.expanduser(name))


def load(source: Source) -> tuple[bytes, str | None]:
    """The uncompressed content, and its encoding if the source had decoded it already."""
    encoding = None
    if hasattr(source, "read"):
        encoding = "utf-8" if isinstance(source.read(0), str) else None
        data = b"".join(_blocks(source))
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f'read_table takes a path, "-" or an open file; got {type(source).__name__}')
    elif path := path_of(source):
        with path.open("rb") as stream:
            check_bytes(size := os.fstat(stream.fileno()).st_size)
            if not size:  # a pipe, which may never end
                return load(stream)
            data = _measure_and_read(stream) if size > _SMALL else stream.read()
    elif sys.stdin is None or sys.stdin.isatty():
        raise InputError("nothing is piped in; give a file name")
    else:
        return load(getattr(sys.stdin, "buffer", sys.stdin))
    if data.startswith(_GZIP):
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(data)) as unpacked:
                data = unpacked.read(_SMALL)
                data = data if len(data) < _SMALL else _measure_and_read(unpacked)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"the gzip data is damaged ({error}); fetch or compress the file again") from None
    if not data:
        raise InputError("the file is empty")
    return data, encoding


def _measure_and_read(stream: Any) -> bytes:
    """Pass over a large stream once without keeping it, so that refusing it takes no memory."""
    stream.seek(0)
    size = sum(map(len, _blocks(stream)))
    stream.seek(0)
    return stream.read(size)


def _blocks(stream: Any) -> Iterator[bytes]:
    meter, size, is_text = TextMeter(), 0, True
    while piece := stream.read(_BLOCK):
        block = piece.encode() if isinstance(piece, str) else piece
        if size == 0:
            is_text = binary_format(block) is None and not block.startswith(_GZIP)
        check_bytes(size := size + len(block))
        if is_text:
            meter.add(block)
        yield block
