"""The native search on an executor gives what it gives alone, even when a worker dies."""

import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from itertools import count
from multiprocessing import get_context

import pytest

import solverred as sr
from instances import generators


def build(question):
    clauses = generators.random_clauses(*((44, 2500, 12, 18) if question == "minimum" else (28, 700, 7, 12)))
    return sr.Reducer.from_clauses(clauses, jobs=1)


def answer(question, executor=None):
    found = getattr(build(question), question)(time_limit=120, solver="native", executor=executor)
    if question == "reducts":
        return list(found), found.status
    return {field: value for field, value in found.to_dict().items() if field != "seconds"}


alone = cache(answer)
QUESTIONS = ("count", "reducts", "minimum")


class Watched:
    """An executor that calls `hook` with the number of each job once it is sent."""

    def __init__(self, executor, hook):
        self._executor, self._hook, self._numbers = executor, hook, count(1)

    def submit(self, *arguments, **options):
        future = self._executor.submit(*arguments, **options)
        self._hook(next(self._numbers))
        return future

    def __getattr__(self, name):
        return getattr(self._executor, name)


@pytest.mark.parametrize(
    "pool",
    [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(2, get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_a_pool_gives_the_same_answers(pool):
    with pool() as executor:
        for question in QUESTIONS:
            sent = []
            assert alone(question) == answer(question, Watched(executor, sent.append))
            assert len(sent) > 5


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_dask_worker_that_is_killed_loses_and_repeats_nothing(monkeypatch, client):
    monkeypatch.setattr("solverred.solvers.native.workers.POLL", 0.001)  # as if the network were slow
    for question in QUESTIONS:
        client.wait_for_workers(2, timeout=60)
        sent, victim = [], min(client.run(os.getpid).values())

        def kill(number, sent=sent, victim=victim):
            sent.append(number)
            if number == 6:
                os.kill(victim, signal.SIGKILL)

        assert alone(question) == answer(question, Watched(client, kill))
        assert len(sent) > 10
        assert victim not in client.run(os.getpid).values()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="no way to stall a process")
def test_stalled_dask_workers_do_not_hold_a_time_limit_and_a_closed_client_is_named(client):
    client.wait_for_workers(2, timeout=60)
    workers = list(client.run(os.getpid).values())

    def send(signal_number):
        for worker in workers:
            os.kill(worker, signal_number)

    try:  # in mid-count, and then from the start
        for executor in (Watched(client, lambda number: number == 4 and send(signal.SIGSTOP)), client):
            send(signal.SIGSTOP if executor is client else signal.SIGCONT)
            assert build("count").count(time_limit=1, executor=executor).status == "time-limit"
    finally:
        send(signal.SIGCONT)
    client.close()
    with pytest.raises(sr.SolverredError, match="give one that is running"):
        build("count").count(executor=client)


def test_a_failing_executor_is_reported_and_the_reducer_goes_on():
    class Failing(ThreadPoolExecutor):
        def submit(self, *arguments):
            return super().submit(os.stat, "")

    reducer = build("count")
    with Failing(1) as executor:
        with pytest.raises(sr.SolverredError, match="remote job failed"):
            reducer.count(executor=executor)
        with pytest.raises(sr.InputError, match="native"):
            reducer.count(solver="sat", executor=executor)
    assert reducer.count().total == alone("count")["total"]
