"""Spelling reducts as lines of CSV or JSON in a kernel, since a listing may have hundreds of millions of names."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable

import numpy as np

from solverred.kernels.jit import kernel
from solverred.kernels.simd import load, lowest_bit, store
from solverred.model import bits

_OPEN, _CLOSE, _NEWLINE = b"[]\n"
Spelling = Callable[[Hashable], str]


def json_of(name: Hashable) -> str:
    return json.dumps(name, ensure_ascii=False, default=str)


class Lines:
    def __init__(self, names: list[Hashable], spelling: Spelling, brackets: bool) -> None:
        fields = [(spelling(name) + ",").encode(errors="backslashreplace") for name in names]
        self._text = np.frombuffer(bytearray(b"".join(fields) + bytes(64)), np.uint8)[None]
        self._starts = np.cumsum([0, *map(len, fields)])
        self._longest, self._brackets = max(map(len, fields), default=0), brackets

    def of(self, block: np.ndarray) -> memoryview:
        out = np.empty((1, int(bits.sizes_of(block).sum()) * self._longest + 3 * len(block) + 64), np.uint8)
        return out[0, : _spell(np.ascontiguousarray(block), self._text, self._starts, self._brackets, out)].data


@kernel
def _spell(block: np.ndarray, text: np.ndarray, starts: np.ndarray, brackets: bool, out: np.ndarray) -> int:
    end = 0
    for row in range(len(block)):
        out[0, end] = _OPEN
        end += brackets
        line = end
        for w in range(block.shape[1]):
            rest = block[row, w]
            while rest:
                attribute = 64 * w + lowest_bit(rest)
                for at in range(starts[attribute], starts[attribute + 1], 64):
                    store(out, 0, end + at - starts[attribute], load(text, 0, at))
                end += starts[attribute + 1] - starts[attribute]
                rest &= rest - 1
        end -= end > line  # the last comma
        out[0, end] = _CLOSE
        end += brackets
        out[0, end] = _NEWLINE
        end += 1
    return end
