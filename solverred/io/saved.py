"""The file that holds a saved reducer: a ZIP archive of one JSON document, and its arrays in NumPy's .npy format.

JSON lacks most of the types that a table's values may have. Each of those is written as an object with one key, its
tag, so reading can only ever build a value of a type listed here. ZIP's checksums reveal damage.
"""

from __future__ import annotations

import datetime
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from solverred.errors import InputError
from solverred.io.output import Inputs, PathLike, whole_file

_DOCUMENT = "solverred.json"
_FASTEST = 1
"""The level of compression. Codes shrink well even so."""


def _zone_of(moment: Any) -> str | None:
    """The zone's name where it has one, since an offset alone would lose its summer time."""
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _timestamp(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)


_TAGS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    # Each tag with its type, and the ways to JSON's types and back. A subclass stands before its base.
    "tuple": (tuple, list, tuple),
    "set": (frozenset, list, frozenset),
    "mapping": (dict, lambda mapping: list(map(list, mapping.items())), dict),
    "float": (float, repr, float),
    "integer": (int, hex, lambda text: int(text, 16)),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, lambda number: [number.numerator, number.denominator], lambda parts: Fraction(*parts)),
    "complex": (complex, repr, complex),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "missing": (type(pd.NA) | type(pd.NaT), str, {"<NA>": pd.NA, "NaT": pd.NaT}.__getitem__),
    "timestamp": (
        pd.Timestamp,
        lambda moment: [moment.isoformat(), _zone_of(moment)],
        lambda parts: _timestamp(*parts),
    ),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda span: str(pd.Timedelta(span)), pd.Timedelta),
    "period": (pd.Period, lambda span: [span.ordinal, span.freqstr], lambda p: pd.Period(ordinal=p[0], freq=p[1])),
    "interval": (pd.Interval, lambda span: [span.left, span.right, span.closed], lambda parts: pd.Interval(*parts)),
}


def _encoded(value: Any, arrays: list[np.ndarray]) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    kind = type(value)
    if value is None or kind in (str, bool) or (kind in (int, float) and abs(value) < 2**53):
        return value
    if kind is list:
        return [_encoded(each, arrays) for each in value]
    if kind is np.ndarray:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    for tag, (tagged, spell, _) in _TAGS.items():
        if isinstance(value, tagged):
            return {tag: _encoded(spell(value), arrays)}
    what = (
        "your own criterion is code" if callable(value) or hasattr(value, "bind") else f"{value!r} is a {kind.__name__}"
    )
    raise InputError(f"{what}, which a saved file cannot hold; pickle the reducer instead")


def write(data: dict[str, Any], path: PathLike, inputs: Inputs) -> None:
    arrays: list[np.ndarray] = []
    document = json.dumps({key: _encoded(value, arrays) for key, value in data.items()} | {"format": "solverred"})
    with (
        whole_file(path, inputs) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=_FASTEST) as archive,
    ):
        archive.writestr(_DOCUMENT, document)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, np.ascontiguousarray(array), allow_pickle=False)


def is_saved(path: PathLike) -> bool:
    """Whether a file starts as ours do. A pipe is not looked at, since it can be read only once."""
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        start = file.read(zipfile.sizeFileHeader + len(_DOCUMENT))  # type: ignore[attr-defined]
    return start.startswith(b"PK") and start.endswith(_DOCUMENT.encode())


@contextmanager
def reading(path: PathLike) -> Iterator[dict[str, Any]]:
    """The data in a file. Whatever goes wrong while the block uses it is reported as a fault of that file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes the path of a saved reducer; got a {type(path).__name__}")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            if not is_saved(path):
                pickled = file.read(1) == b"\x80"
                raise InputError(
                    "it is a pickle, not a saved reducer; if release 0.1.0 wrote it, open it with solverred.migrate"
                    if pickled
                    else "it is damaged, or no saved reducer; give a file that Reducer.save or update --state wrote"
                )
            with zipfile.ZipFile(file) as archive:
                data = _Lazily(json.loads(archive.read(_DOCUMENT)), archive)
                yield data
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check its name") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory; open it on a larger machine") from None
    except Exception as error:  # damage can show as nearly any error
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{path} is damaged ({cause}); restore it from a copy, or build the reducer anew") from None


class _Lazily(dict):
    """Decodes each part when it is asked for, so that a later format is refused by its version, not by its tags."""

    def __init__(self, document: dict[str, Any], archive: zipfile.ZipFile) -> None:
        super().__init__(document)
        self._archive = archive
        self._decoded: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._decoded:
            self._decoded[key] = self._decode(super().__getitem__(key))
        return self._decoded[key]

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._decode, value))
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "array":  # read whole, since only that tests its checksum
            return np.load(BytesIO(self._archive.read(f"{int(content)}.npy")), allow_pickle=False)
        return _TAGS[tag][2](self._decode(content))
