import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import solverred as sr

INSTANCES = Path(__file__).parents[2] / "instances"
FILES = ("claim.json", "witnesses.jsonl", "formula.cnf", "proof.drat")


class Forgery:
    """A certificate in the hands of an author who edits it, and mends the checksums."""

    def __init__(self, table, folder):
        self.table, self.folder = table, folder

    def edit(self, name, change):
        path = self.folder / name
        path.write_text(change(path.read_text()))
        sums = (f"{hashlib.sha256((self.folder / each).read_bytes()).hexdigest()}  {each}\n" for each in FILES)
        (self.folder / "SHA256SUMS").write_text("".join(sums))

    @property
    def claim(self):
        return json.loads((self.folder / "claim.json").read_text())

    def claiming(self, **entries):
        self.edit("claim.json", lambda text: json.dumps(json.loads(text) | entries))

    @property
    def witnesses(self):
        return list(map(json.loads, (self.folder / "witnesses.jsonl").read_text().splitlines()))

    def witnessing(self, witnesses):
        self.edit("witnesses.jsonl", lambda _: "".join(json.dumps(witness) + "\n" for witness in witnesses))

    def reason(self, table=None):
        checked = sr.check(self.table if table is None else table, self.folder)
        assert not checked.valid and not checked and checked.attributes is None and not checked.optimal
        assert str(checked).startswith("Not valid: ") and "\n" not in str(checked)
        return checked.reason


@pytest.fixture(scope="session")
def zoo():
    return pd.read_csv(INSTANCES / "zoo.csv")


@pytest.fixture(scope="session")
def lymphography(tmp_path_factory):
    frame, folder = pd.read_csv(INSTANCES / "lymphography.csv"), tmp_path_factory.mktemp("lymphography")
    sr.Reducer(frame).certify(folder)
    return frame, folder


@pytest.fixture
def forgery(lymphography, tmp_path):
    frame, folder = lymphography
    return Forgery(frame, shutil.copytree(folder, tmp_path / "forged"))
