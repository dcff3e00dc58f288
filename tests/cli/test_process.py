"""What only a real process shows: signals, pipes, terminals, locales, imports and a cluster."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

import solverred as sr
from instances.generators import dense_clauses
from solverred.cli.terminal import Terminal, Unbuffered

from .conftest import QIAN, ZOO

pty = pytest.importorskip("pty", reason="signals and terminals are tested on POSIX")
COMMAND = [sys.executable, "-m", "solverred"]


def saved(folder, clauses):
    path = folder / "clauses.shd"
    path.write_text("".join(" ".join(sorted(name[1:] for name in clause)) + "\n" for clause in clauses))
    return str(path)


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    """Clauses whose minimum no solver proves while a test waits."""
    return saved(tmp_path_factory.mktemp("hard"), dense_clauses(300, 2000))


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """Thirty separate pairs, so 2**30 reducts."""
    return saved(tmp_path_factory.mktemp("endless"), [{f"a{2 * n}", f"a{2 * n + 1}"} for n in range(30)])


@contextmanager
def started(*words, stderr=subprocess.PIPE):
    # A test run that was put in the background would pass on an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, stderr=stderr, bufsize=0) as process:
        signal.signal(signal.SIGINT, previous)
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("solver", ["native", "sat", "cp-sat"])
def test_ctrl_c_after_progress_on_a_terminal_gives_the_best_so_far(hard, solver):
    screen, line = pty.openpty()
    flags = ["--solver", solver, "--json", "--jobs", "1", "--time-limit", "60"]
    with started("minimum", hard, *flags, stderr=line) as process, open(screen, "rb", buffering=0) as shown:
        os.close(line)
        seen = b""
        while seen.count(b", best ") < 2:
            seen += shown.read(4096)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["status"], result["optimal"]) == (130, "interrupted", False)
    assert b"lower bound" in seen and result["lower_bound"] < result["size"]
    assert sr.read_clauses(hard).reducer().verify(result["attributes"]).is_reduct


def test_ctrl_c_into_a_full_pipe_leaves_whole_lines(endless):
    with started("reducts", endless) as process:
        first = b"".join(process.stdout.read(4096) for _ in range(20))
        process.send_signal(signal.SIGINT)
        rest, err = process.communicate(timeout=60)
    lines = (first + rest).decode().splitlines()
    assert process.returncode == 130 and {line.count(",") for line in lines} == {29}
    assert f"{len(lines):,} reducts. Interrupted, so the list is incomplete" in err.decode()


def test_a_second_ctrl_c_ends_a_write_that_is_stuck():
    class Stuck:
        signals = 0

        def write(self, block):
            self.signals += 1
            signal.raise_signal(signal.SIGINT)
            return 1

    previous, stream = signal.signal(signal.SIGINT, signal.default_int_handler), Stuck()
    with Terminal() as terminal, pytest.raises(KeyboardInterrupt):
        Unbuffered(stream, terminal).write(memoryview(b"a,b,c\n"))
    signal.signal(signal.SIGINT, previous)
    assert stream.signals == 2


def test_a_time_limit_says_so_and_shows_no_progress_in_a_pipe(run, hard, endless):
    done = run("minimum", hard, "--time-limit", 0.3, "--jobs", 1)
    assert done.status == 0 and "Stopped at the time limit, so not proven" in done.out and "\r" not in done.err
    assert "the count is incomplete" in run("count", hard, "--time-limit", 0).out
    assert "the list is incomplete" in run("reducts", endless, "--time-limit", 0).err


def test_piping_into_head_ends_quietly(endless):
    with started("reducts", endless) as process:
        assert process.stdout.readline().count(b",") == 29
        process.stdout.close()
        assert process.wait(60) == 0
        remarks = [line for line in process.stderr.read().splitlines() if not line.startswith(b"Compiling")]
    assert len(remarks) == 1


def test_an_ascii_locale(tmp_path):
    (tmp_path / "t.csv").write_text("体温,b,d\n0,0,x\n1,0,y\n", "utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    words = [*COMMAND, "verify", tmp_path / "t.csv", "--attributes", "体温".encode()]
    done = subprocess.run(words, env=environment, capture_output=True)
    assert done.returncode == 0 and rb"\u4f53\u6e29" in done.stdout


@pytest.mark.parametrize("words", [["--help"], ["minimum", "--help"], ["--version"], ["minimum", "--bogus"]])
def test_help_imports_no_heavy_library(words):
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported and not imported & {"numpy", "pandas", "numba", "ortools", "pysat", "sklearn"}


def test_what_the_library_logs_goes_to_standard_error(capsys):
    with Terminal():
        logging.getLogger("solverred").warning("Compiling")
    assert tuple(capsys.readouterr()) == ("", "Compiling\n")


def test_a_fault_is_not_mistaken_for_a_verdict(run, monkeypatch):
    monkeypatch.setattr(sr.Reducer, "verify", lambda *_, **__: 1 / 0)
    assert run("verify", QIAN, "--attributes", "a,c").status == 3


def test_a_scheduler_gives_the_same_count(ask):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "scheduler_port": 0}
    local = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **settings, **local) as cluster:
        assert ask("count", ZOO, "--scheduler", cluster.scheduler_address)["by_size"] == ask("count", ZOO)["by_size"]


def test_a_scheduler_that_does_not_answer(refusal, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("solverred.cli.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal("count", QIAN, "--scheduler", address)
        assert "only the native search" in refusal("count", QIAN, "--scheduler", address, "--solver", "sat")
