"""The commands `certify` and `check`."""

from __future__ import annotations

from typing import Any

import solverred as sr
from solverred.cli.invocation import Invocation
from solverred.results import display


def certify(call: Invocation) -> None:
    from solverred.certificates.writing import check_folder

    check_folder(folder := call.options.folder)  # before the table is read, which may be long
    call.show(call.reducer.certify(folder, **call.search()))
    call.terminal.remark(f"Wrote the certificate to {folder}.")


def check(call: Invocation) -> int:
    # The certificate says what each column is for, so the reader gives none a role of its own accord.
    keywords: dict[str, Any] = {"id": False} | call.reading() | {"decision": False}
    checked = sr.check(sr.read_table(call.options.file, **keywords), call.options.folder)
    if checked.valid and set(call.options.decision or checked.decision) != set(checked.decision):
        reason = f"the certificate's decision is {display.names(checked.decision)}, not that of --decision"
        checked = sr.Check(valid=False, reason=reason, seconds=checked.seconds)
    call.show(checked)
    return 0 if checked.valid else 1
