"""The variables of a .mat file that hold its table.

SciPy's compiled reader trusts the type codes in a file, and a damaged one can end the process with a segmentation
fault. So it runs in a process of its own, which runs this module and needs no pandas.
"""

from __future__ import annotations

import io
import math
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from solverred.errors import InputError, some
from solverred.io.tables.limits import check_size


def load_apart(data: bytes) -> dict[str, np.ndarray]:
    """The matrix, and then its classes if there are any, by name."""
    same_imports = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=data, capture_output=True, env=same_imports)
    if child.returncode:
        raise _unreadable(f"SciPy's reader ended with status {child.returncode}")
    outcome = pickle.loads(child.stdout)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _unreadable(cause: object) -> InputError:
    return InputError(f"this is not a readable MATLAB file ({cause}); fetch or save it again")


def load_here(data: bytes) -> dict[str, np.ndarray]:
    import scipy.io

    try:
        shapes = {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(data))}
        names = _choose(shapes)
        for name in names:
            check_size(max(shapes[name], default=0))
        check_size(shapes[names[0]][0], math.prod(shapes[names[0]][1:]))
        check_size(sum(math.prod(shapes[name]) for name in names[1:]))
        variables = scipy.io.loadmat(io.BytesIO(data), variable_names=names)
        return {name: _dense(variables[name]) for name in names}
    except (InputError, MemoryError):
        raise
    except NotImplementedError:
        raise InputError("this is a MATLAB 7.3 file; save it again with save(..., '-v7')") from None
    except Exception as error:  # SciPy raises errors of many types on a damaged file
        raise _unreadable(error) from None


def _choose(shapes: Mapping[str, tuple[int, ...]]) -> list[str]:
    by_letter = {name.upper(): name for name in shapes}
    if "X" in by_letter and "Y" in by_letter:
        return [by_letter["X"], by_letter["Y"]]
    matrices = [name for name, shape in shapes.items() if len(shape) >= 2 and min(shape) > 1]
    vectors = [name for name, shape in shapes.items() if math.prod(shape) == max(shape, default=0) > 1]
    if len(matrices) != 1 or len(vectors) > 1:
        raise InputError(f"expected variables X and Y, or a single matrix; found {some(list(shapes)) or 'none'}")
    return matrices + vectors


def _dense(variable: Any) -> np.ndarray:
    if not hasattr(variable, "toarray"):
        return np.asarray(variable)
    variable = variable.tocsc()
    variable.check_format()  # indices out of range would otherwise write outside the array
    return variable.toarray()


if __name__ == "__main__":
    try:
        pickle.dump(load_here(sys.stdin.buffer.read()), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    except (InputError, MemoryError) as refusal:
        pickle.dump(refusal, sys.stdout.buffer)
