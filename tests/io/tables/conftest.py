import pytest

from solverred.io.tables import long_text


@pytest.fixture(params=["row by row", "one block", "many blocks"])
def parser(request, monkeypatch):
    """Send even tiny texts through each way of parsing delimited text."""
    if request.param == "many blocks":
        monkeypatch.setattr(long_text, "_BLOCK_BYTES", 60)
    if request.param != "row by row":
        monkeypatch.setattr(long_text, "LEAST_BYTES", 0)
    return request.param
