"""The base of every result: it prints as text or HTML, and converts to plain values."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from solverred.results.view import View, as_html, as_text


class Record:
    def to_dict(self) -> dict[str, Any]:
        """The fields as lists, dictionaries and plain values."""
        return plain(self)

    def view(self) -> View:
        raise NotImplementedError

    def whole_view(self) -> View:
        return self.view()

    def __repr__(self) -> str:
        return as_text(self.whole_view())

    def _repr_html_(self) -> str:
        return as_html(self.whole_view())


def _unchanged(value: Any) -> Any:
    return value


def plain(value: Any, key: Callable[[Any], Any] = _unchanged, leaf: Callable[[Any], Any] = _unchanged) -> Any:
    """Records and mappings as dictionaries, and tuples as lists. `key` converts a mapping's keys, `leaf` the rest."""
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name), key, leaf) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key(name): plain(entry, key, leaf) for name, entry in value.items()}
    return [plain(entry, key, leaf) for entry in value] if isinstance(value, tuple | list) else leaf(value)
