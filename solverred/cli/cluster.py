"""The Dask client behind `--scheduler`."""

from __future__ import annotations

import logging
from contextlib import ExitStack, suppress
from typing import Any

from solverred.common.clock import STOPS, Clock, abandonably
from solverred.errors import InputError, import_extra

_CONNECT_SECONDS = 5
_CLOSE_SECONDS = 1
"""The answer is printed by then, so a cluster that has stalled is not waited for any longer."""


def connect(address: str, resources: ExitStack) -> Any:
    """A client, which is closed with `resources`."""
    if not address.strip():  # Dask would look for an address in its own settings, or start a cluster
        raise InputError("--scheduler is empty; give the address that the scheduler printed, as tcp://HOST:PORT")
    distributed = import_extra("distributed", "cluster", "--scheduler")
    chatter = logging.getLogger("distributed.client")  # it logs tracebacks for what is also raised to us
    resources.callback(chatter.setLevel, chatter.level)
    chatter.setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address} ({error}); start one, or check the address"
        ) from None
    resources.callback(_close, client)
    return client


def _close(client: Any) -> None:
    with suppress(*STOPS), Clock(_CLOSE_SECONDS).running():
        abandonably(client.close)
