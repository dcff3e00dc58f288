"""Saved reducers as the command keeps them. Beside the reducer, the file says how its table was read.

That lets each day's rows be read as the first file was, even once that file is gone.
"""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

import solverred as sr
from solverred.io import saved
from solverred.io.output import Inputs
from solverred.io.tables.contents import FileColumn
from solverred.io.tables.roles import Origin, origin_of

_SETTINGS = ("label", "encoding", "case", "decimal", "missing_values")


@dataclass(frozen=True)
class Provenance:
    like: sr.Table | None = None
    """The first table, of which only the names, types and roles of the columns count."""
    digest: str | None = None
    options: dict[str, str] | None = None
    """The flags that it was read and reduced with."""


def digest_of(path: str) -> str | None:
    """None for standard input or a pipe, which can be read only once."""
    if not os.path.isfile(path := os.path.expanduser(path)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write(reducer: sr.Reducer, provenance: Provenance, path: str, inputs: Inputs) -> None:
    data = reducer.__getstate__()
    if provenance.like is not None:
        data["command"] = {
            "like": _like_data(provenance.like),
            "digest": provenance.digest,
            "options": provenance.options,
        }
    saved.write(data, path, inputs)


def read(path: str, jobs: int | None) -> tuple[sr.Reducer, Provenance]:
    reducer = sr.Reducer.__new__(sr.Reducer)
    with saved.reading(path) as data:
        if jobs is not None:
            data["options"]["jobs"] = jobs
        reducer.__setstate__(data)
        if "command" not in data:
            return reducer, Provenance()
        return reducer, Provenance(
            _like_from(data["command"]["like"]), data["command"]["digest"], data["command"]["options"]
        )


def _like_data(table: sr.Table) -> dict[str, Any]:
    origin = origin_of(table)
    types = {
        name: {"categories": dtype.categories.tolist(), "ordered": dtype.ordered} if dtype == "category" else dtype.name
        for name, dtype in origin.dtypes.items()
    }
    roles = {"decision": table.decision, "has_decision": table.has_decision, "set_aside": dict(table.set_aside)}
    columns = {"names": list(origin.columns), "types": types, "identifiers": list(table.identifiers)}
    settings = {name: getattr(origin, name) for name in _SETTINGS}
    return {"roles": roles, "settings": settings, "numbered": origin.rows.dtype.kind == "i", **columns}


def _like_from(data: dict[str, Any]) -> sr.Table:
    dtypes = {
        name: pd.CategoricalDtype(**kind) if isinstance(kind, dict) else pd.api.types.pandas_dtype(kind)
        for name, kind in data["types"].items()
    }
    rows = pd.Index([], "int64" if data["numbered"] else object)
    origin = Origin({name: FileColumn(name) for name in data["names"]}, dtypes, rows, **data["settings"])
    return sr.Table(
        pd.DataFrame(), identifiers=dict.fromkeys(data["identifiers"], pd.Series()), origin=origin, **data["roles"]
    )
