"""Adds, removals and every question in any order: the answers are always those of brute force on the current rows."""

import pickle
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from random import Random

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

import solverred as sr
from tests import checks
from tests.interruptions import interrupted_at
from tests.scenarios import DEPTH, KINDS, SOLVERS, scenario

SEEDS = st.integers(0, 10**6)


class Updates(RuleBasedStateMachine):
    def __init__(self, kind, solver):
        super().__init__()
        self.kind, self.solver, self.history, self.shrank = kind, solver, [], Counter()

    def random(self, seed):
        """Hypothesis favours a few seeds, so each step of each machine reads them differently."""
        return Random(f"{seed} {self.kind} {self.solver} {len(self.history)}")

    @initialize(seed=SEEDS)
    def start(self, seed):
        random = self.random(seed)
        self.case = scenario(random, self.kind, random.random() < 0.5)
        self.rows, self.problem, self.reducer = self.case.records(), self.case.problem(), self.case.reducer()
        self.last_minimum, self.labelled = None, 0
        self.history.append(self.case)

    def teardown(self):
        print(*self.history, sep="\n")

    def moved_on(self, update, random):
        before = self.problem
        self.case = replace(self.case, frame=self.case.frame_of(self.rows))
        self.problem = problem = self.case.problem()
        assert update.rows == problem.meaning.judged.sum()
        assert update.consistent_rows == problem.meaning.positive(problem.meaning.everything).sum()
        if (last := update.last_reduct) is not None:
            assert (update.still_holds, update.still_preserves) == (problem.is_reduct(last), problem.preserves(last))
            if not update.still_preserves:
                checks.true_witness(problem, last, update)
        if before.reducts and problem.reducts and problem.minimum < before.minimum:
            self.shrank["added" if update.added else "removed"] += 1
        # Listing teaches the reducer every clause, so the reducer itself is only sometimes asked.
        for question in (checks.minimum, checks.reducts):
            checks.ask(question, pickle.loads(pickle.dumps(self.reducer)), problem, "native", random)
        if random.random() < 0.6:
            self.minimum_is_stable()

    def case_of(self, row):
        """The paper's four cases, by the rows equal on every condition."""
        decisions = self.case.options.get("decision", [])
        twins = [old for old in self.rows.values() if all(old[a] == row[a] for a in row if a not in decisions)]
        classes = {tuple(twin[name] for name in decisions) for twin in twins}
        if len(classes) != 1:
            return "equals-inconsistent" if classes else "new"
        return "agrees" if classes == {tuple(row[name] for name in decisions)} else "contradicts"

    @rule(seed=SEEDS, form=st.sampled_from(["mapping", "series", "mapping", "list", "frame", "labelled frame"]))
    def add(self, seed, form):
        random = self.random(seed)
        count = 1 if form in ("mapping", "series") else random.choice([1, 2, 3, 4, 6])
        rows = []
        for _ in range(count):
            rows.append(self.case.random_row(random, [*self.rows.values(), *rows]))
        labels = [f"new{self.labelled + number}" for number in range(count)]
        self.labelled += count
        frame = self.case.frame_of(dict(zip(labels, rows, strict=True))).iloc[:, ::-1]
        self.history.append(f"add {form}: {rows}")
        update = self.reducer.add(
            {
                "mapping": rows[0],
                "series": pd.Series(rows[0], dtype=object, name=labels[0]),
                "list": rows,
                "frame": frame.reset_index(drop=True),
                "labelled frame": frame,
            }[form]
        )
        assert form not in ("series", "labelled frame") or list(update.added) == labels
        for label, row, case in zip(update.added, rows, update.cases, strict=True):
            assert label not in self.rows
            assert case == self.case_of(row) or {"groups", "blocks"} & set(self.case.settings)
            self.rows[label] = row
        self.moved_on(update, random)

    @precondition(lambda self: self.case.kind != "indiscernibility")
    @rule(seed=SEEDS)
    def contradict(self, seed):
        """A row that turns inconsistent retracts clauses, which is how an addition makes the minimum shrink."""
        random = self.random(seed)
        row = random.choice(list(self.rows.values()))
        row = row | {"d": random.choice([label for label in range(3) if label != row["d"]])}
        self.history.append(f"add {row}")
        update = self.reducer.add(row)
        self.rows[update.added[0]] = row
        self.moved_on(update, random)

    @precondition(lambda self: len(self.rows) > 1)
    @rule(seed=SEEDS)
    def remove(self, seed):
        random = self.random(seed)
        labels = random.sample(list(self.rows), min(len(self.rows) - 1, random.choice([1, 1, 1, 2, 3, 5])))
        self.history.append(f"remove {labels}")
        update = self.reducer.remove(labels if labels[1:] else labels[0])
        assert set(update.removed) == set(labels)
        for label in labels:
            del self.rows[label]
        self.moved_on(update, random)

    @rule(seed=SEEDS)
    def fail_part_way(self, seed):
        random = self.random(seed)
        rows = [self.case.random_row(random, list(self.rows.values())) for _ in range(random.choice([1, 1, 2, 5]))]
        adding, call = random.random() < 0.6 or len(self.rows) == 1, random.randint(1, 60)
        label = random.choice(list(self.rows))
        self.history.append(f"interrupt at call {call}: {rows if adding else label}")
        before = pickle.dumps(self.reducer)
        with suppress(KeyboardInterrupt), interrupted_at(call):
            self.reducer.add(rows) if adding else self.reducer.remove(label)
            self.reducer = None
        self.reducer = self.reducer or pickle.loads(before)
        checks.ask(checks.positive_region, self.reducer, self.problem, self.solver, random)

    @rule(seed=SEEDS)
    def ask(self, seed):
        random = self.random(seed)
        for question in random.sample(checks.SEARCHES + checks.JUDGEMENTS, 2):
            self.history.append(question.__name__)
            checks.ask(question, self.reducer, self.problem, self.solver, random)
            if question in (checks.minimum, checks.explain):
                self.last_minimum = None
        own = checks.related_sets if self.case.kind == "related-family" else checks.subtable_measures
        random.choice([own, own, checks.approximations, checks.rules, checks.local_reducts])(
            self.reducer, self.case, random
        )

    @rule(seed=SEEDS)
    def interrupt_a_question(self, seed):
        random, reducer, solver = self.random(seed), self.reducer, self.solver
        questions = {
            "minimum": lambda: reducer.minimum(solver=solver),
            "reducts": lambda: list(reducer.reducts(solver=solver)),
            "cheapest": lambda: list(reducer.cheapest(solver=solver)),
            "count": lambda: reducer.count(solver=solver),
            "gap": lambda: reducer.verify([], gap=True, solver=solver),
            "tradeoff": lambda: reducer.tradeoff(solver=solver),
            "heuristic": reducer.heuristic,
            "export": reducer.to_cp_sat,
        }
        name, call = random.choice(list(questions)), int(2 ** random.uniform(2, 9))
        self.history.append(f"interrupt {name} at call {call}")
        with suppress(KeyboardInterrupt, sr.InfeasibleError), interrupted_at(call):
            questions[name]()
        self.last_minimum = None
        checks.ask(random.choice(checks.SEARCHES + checks.JUDGEMENTS), reducer, self.problem, solver, random)

    def minimum_is_stable(self):
        if not self.problem.reducts:
            return
        self.history.append("minimum")
        result, previous = self.reducer.minimum(solver=self.solver), self.last_minimum
        checks.true_result(self.problem, result)
        assert result.optimal
        if previous is not None and self.problem.is_reduct(previous) and self.problem.cost(previous) == result.cost:
            assert result.attributes == previous
        self.last_minimum = result.attributes


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("kind", KINDS)
def test_any_sequence_of_updates_and_questions(kind, solver):
    quick = settings(
        max_examples=4 * DEPTH,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Updates(kind, solver), settings=quick)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_machine_reaches_minima_that_shrink(kind, solver):
    only_accumulates = kind in ("discernibility", "indiscernibility")
    for change in ("removed",) if only_accumulates else ("removed", "added"):
        for seed in range(200):
            machine = Updates(kind, solver)
            machine.start(seed)
            if change == "added" and machine.case.kind == "indiscernibility":
                continue
            while not machine.shrank and len(machine.history) < 12 and len(machine.rows) > 1:
                machine.minimum_is_stable()
                machine.remove(seed) if change == "removed" else machine.contradict(seed)
            machine.minimum_is_stable()
            if machine.shrank:
                break
        assert machine.shrank[change]
