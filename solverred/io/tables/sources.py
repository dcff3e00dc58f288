"""From a path, standard input or an open file to bytes, and from bytes to lines."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from solverred.errors import InputError
from solverred.io.tables.limits import TextMeter, check_bytes

Source = str | os.PathLike[str] | IO[Any]

BINARY_SIGNATURES = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet", b"MATLAB ": "matlab"}
UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
WINDOWS_ENCODINGS = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs")
_ASCII_WINDOW = 4096
_BLOCK = 4 << 20
_SMALL = 128 << 20


@dataclass(frozen=True)
class Text:
    """Text that is decoded as it is read, so that a large file is in memory only once."""

    data: bytes
    encoding: str

    def lines(self) -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(self.data), self.encoding)
        try:
            yield stream.readline().lstrip("\ufeff")
            yield from stream
        except UnicodeError:
            raise InputError(
                f"the text is not valid {self.encoding}; name its encoding with encoding= (--encoding)"
            ) from None


def as_text(data: bytes, encoding: str | None, candidates: tuple[str, ...] = WINDOWS_ENCODINGS) -> Text:
    import chardet

    if encoding is None:
        window = _ASCII_WINDOW if data.isascii() else len(data)  # the first accent may come on the last line
        encoding = chardet.detect(data, include_encodings=UNICODE_ENCODINGS + candidates, max_bytes=window)["encoding"]
    if encoding is None:
        raise InputError("this is neither text nor a known table format; if it is text, give encoding= (--encoding)")
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"encoding (--encoding): {encoding!r} is unknown; try utf-8, gbk or cp1252") from None
    return Text(data, codecs.lookup(encoding).name)


def binary_format(data: bytes) -> str | None:
    """The format that the first bytes announce. A heading such as PAR1 is told apart by the lack of zero bytes."""
    if b"\0" not in data[:256]:
        return None
    return next((name for signature, name in BINARY_SIGNATURES.items() if data.startswith(signature)), None)


def path_of(source: Source) -> Path | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike) or str(name) in ("-", "<stdin>"):
        return None
    return Path(os.path.expanduser(name))


def load(source: Source) -> tuple[bytes, str | None]:
    """The uncompressed content, and its encoding if the source had decoded it already."""
    encoding = None
    if isinstance(source, str | os.PathLike):
        path = path_of(source)
        if path is not None:
            data = _read_file(path)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped in; give a file name")
        else:
            return load(getattr(sys.stdin, "buffer", sys.stdin))
    elif hasattr(source, "read"):
        encoding = "utf-8" if isinstance(source.read(0), str) else None
        data = b"".join(_blocks(source))
    else:
        raise InputError(f'read_table takes a path, "-" or an open file; got {type(source).__name__}')
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if not data:
        raise InputError("the file is empty")
    return data, encoding


def _read_file(path: Path) -> bytes:
    with path.open("rb") as stream:
        if not stream.seekable():
            return b"".join(_blocks(stream))
        size = os.fstat(stream.fileno()).st_size
        check_bytes(size)
        if size > _SMALL:
            _check_and_rewind(stream)
        return stream.read()


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            start = stream.read(_SMALL)
            if len(start) < _SMALL:
                return start
            del start
            stream.seek(0)
            return stream.read(_check_and_rewind(stream))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged ({error}); fetch or compress the file again") from None


def _check_and_rewind(stream: IO[bytes] | gzip.GzipFile) -> int:
    """Pass over a large stream without keeping it, so that refusing it takes no memory. Returns its size."""
    size = sum(map(len, _blocks(stream)))
    stream.seek(0)
    return size


def _blocks(stream: IO[Any] | gzip.GzipFile) -> Iterator[bytes]:
    meter, size, is_text = TextMeter(), 0, True
    while piece := stream.read(_BLOCK):
        block = piece.encode() if isinstance(piece, str) else piece
        if size == 0:
            is_text = binary_format(block) is None and not block.startswith(b"\x1f\x8b")
        size += len(block)
        check_bytes(size)
        if is_text:
            meter.add(block)
        yield block
