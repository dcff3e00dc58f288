"""Runs the examples in the manual. Each page runs from top to bottom, in a folder that holds a copy of instances/.

python    Executed. A block that starts with `>>>` is a doctest.
sh        One command per line, with no output shown.
console   Each `$ command` is followed by its standard output, or by its error line.
text      Not run.

A command must exit with 0, unless it ends in a comment such as `# exits 1`. In shown output, `...` stands for any text,
and timings and the amount of white space do not count. `<!-- skip: next -->` goes before a block that cannot run here:
an installation, the benchmark, or a cluster's address.
"""

import dataclasses
import doctest
import inspect
import io
import itertools
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import matplotlib
import pytest
from sybil import Document, Sybil
from sybil.example import SybilFailure
from sybil.parsers.markdown import CodeBlockParser, PythonCodeBlockParser, SkipParser
from sybil.parsers.markdown.lexers import FencedCodeBlockLexer

import solverred as sr
from solverred import cli
from solverred.criteria.registry import CRITERIA
from solverred.results import answers as results
from tests.conftest import CHECKOUT

PAGES = sorted([CHECKOUT / "README.md", CHECKOUT / "instances/README.md", *(CHECKOUT / "docs").rglob("*.md")])
RECORDS = (results.Answer, results.Reason, results.Point)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())


def untimed(shown):
    return re.sub(r"\d+\.\d+ s\b", "... s", shown)


def run_program(words, given):
    if words[0] != "solverred":
        done = subprocess.run(words, input=given, capture_output=True, check=False)
        return done.returncode, done.stdout, done.stderr
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(text), "utf-8", write_through=True) for text in (given, b"", b"")
    )
    with mock.patch.multiple("sys", stdin=stdin, stdout=stdout, stderr=stderr):
        return cli.main(words[1:]), stdout.buffer.getvalue(), stderr.buffer.getvalue()


def run_command(line):
    """The status and both outputs of a pipeline, which ends at the first program that fails."""
    words, output = shlex.split(line, comments=True), b""
    target = Path(words[-1]) if words[-2:-1] == [">"] else None
    for is_pipe, stage in itertools.groupby(words[:-2] if target else words, "|".__eq__):
        if not is_pipe:
            status, output, errors = run_program(list(stage), output)
            if status:
                break
    if target:
        target.write_bytes(output)
    return status, "" if target else output.decode(), errors.decode()


def check_command(line, shown=""):
    expected = re.search(r"# exits (\d+)$", line)
    status, output, errors = run_command(line)
    assert status == (int(expected[1]) if expected else 0), f"$ {line}\n{output}{errors}"
    output += errors.splitlines()[-1] if status == cli.BAD_INPUT else ""
    if shown.strip():
        assert doctest.OutputChecker().check_output(untimed(shown), output, LOOSELY), f"$ {line}\n{output}"


def run_sh(example):
    for line in example.parsed.replace("\\\n", " ").splitlines():
        if shlex.split(line, comments=True):
            check_command(line)


def run_console(example):
    before, *commands = re.split(r"^\$ ", example.parsed.replace("\\\n", " "), flags=re.MULTILINE)
    assert not before, f"line {example.line}: in a console block, a command starts with $"
    for command in commands:
        check_command(*command.split("\n", 1))


def run_page(page):
    parsers = [
        PythonCodeBlockParser(doctest_optionflags=LOOSELY),
        CodeBlockParser("sh", run_sh),
        CodeBlockParser("console", run_console),
        SkipParser(),
    ]
    for example in Sybil(parsers).parse(page).examples():
        if isinstance(example.parsed, doctest.Example):
            example.parsed.want = untimed(example.parsed.want)
        example.evaluate()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(CHECKOUT / "instances", tmp_path / "instances")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(CHECKOUT)  # as in the root of a checkout, where instances.generators can be imported
    matplotlib.use("agg")
    return tmp_path


@each_page
def test_examples(page, scratch):
    blocks = FencedCodeBlockLexer(language=".*")(Document.parse(str(page)))
    assert {block.lexemes["language"] for block in blocks} <= {"python", "sh", "console", "text"}
    run_page(page)


@pytest.mark.parametrize(
    ("language", "wrong"),
    [
        ("python", "assert 1 == 2"),
        ("python", ">>> 1 + 1\n3"),
        ("sh", "solverred verify instances/zoo.csv --attributes Legs"),
        ("sh", "solverred core absent.csv | sort"),
        ("console", "$ solverred count instances/zoo.csv\n34 reducts\n..."),
        ("console", "$ solverred core instances/zoo.csv  # exits 1"),
        ("console", "solverred core instances/zoo.csv"),
    ],
)
def test_a_wrong_example_fails_unless_it_is_skipped(language, wrong, scratch):
    page, block = scratch / "page.md", f"```{language}\n{wrong}\n```\n"
    page.write_text(f"<!-- skip: next -->\n{block}")
    run_page(page)
    page.write_text(f"<!-- skip: next -->\n{block}\n{block}")
    with pytest.raises((AssertionError, SybilFailure)):
        run_page(page)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_has_every_public_name_option_and_field():
    methods = {name: getattr(sr.Reducer, name) for name in dir(sr.Reducer) if not name.startswith("_")}
    records = [kind for kind in vars(results).values() if dataclasses.is_dataclass(kind) and issubclass(kind, RECORDS)]
    callables = [sr.Reducer, sr.Custom, sr.Progress, *CRITERIA.values(), *records, *filter(callable, methods.values())]
    options = {option for each in callables for option in inspect.signature(each).parameters} - {"self"}
    code = " ".join(re.findall(r"`([^`]+)`", (CHECKOUT / "docs/library.md").read_text("utf-8")))
    assert {*dir(sr), *methods, *options} - set(re.findall(r"\w+", code)) == set()
