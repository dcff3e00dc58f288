import pytest

from solverred.io.tables import contents, delimited


@pytest.fixture(params=["row by row", "by Arrow", "numbers at once"])
def parser(request, monkeypatch):
    """Send even tiny texts through each way of parsing rows and numbers."""
    if request.param == "row by row":
        monkeypatch.setattr(delimited, "_parse", lambda *_: None)
    if request.param == "numbers at once":
        monkeypatch.setattr(contents, "_FEW_SPELLINGS", 0)
    return request.param
