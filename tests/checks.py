"""One check per question: what a reducer says against what brute force says."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import compress, pairwise

import numpy as np
import pytest
from ortools.sat.python import cp_model

import solverred as sr
from tests import reference
from tests.reference import rules as by_rule


def close_to(expected):
    return pytest.approx(expected, abs=1e-8)


def some_set(problem, random):
    """Mostly a reduct or its neighbour, since a random set seldom lies near the boundary."""
    if problem.reducts and random.random() < 0.6:
        near = frozenset(random.choice(sorted(map(sorted, problem.reducts))))
        return near ^ frozenset(random.sample(problem.useful, random.randint(0, 1)))
    return frozenset(name for name in problem.useful if random.random() < 0.6)


def in_order(problem, chosen):
    return tuple(name for name in problem.names if name in chosen)


def listed(problem, reducts):
    found = list(reducts)
    assert all(reduct == in_order(problem, reduct) for reduct in found)
    assert len(set(found)) == len(found) == reducts.found
    return [frozenset(reduct) for reduct in found]


def true_result(problem, result):
    assert problem.is_reduct(result.attributes)
    assert result.attributes == in_order(problem, result.attributes)
    assert (result.size, result.cost) == (len(result.attributes), problem.cost(result.attributes))
    assert result.lower_bound <= problem.minimum
    assert not result.optimal or result.cost == problem.minimum
    assert result.given_up == problem.given_up(result.attributes)
    assert result.attributes or any("empty" in note for note in result.notes)


def true_witness(problem, chosen, record):
    lost = frozenset(record.fatal_loss)
    assert record.witness is not None and lost in problem.losses
    assert problem.meaning.confuses(frozenset(chosen) - lost, record.witness)


def minimum(reducer, problem, solver, random):
    result = reducer.minimum(solver=solver)
    true_result(problem, result)
    assert (result.cost, result.lower_bound, result.status) == (problem.minimum, problem.minimum, "optimal")
    assert result.optimal


def reducts(reducer, problem, solver, random):
    stream = reducer.reducts(solver=solver)
    assert set(listed(problem, stream)) == problem.reducts
    assert stream.complete


def some_reducts(reducer, problem, solver, random):
    size, limit = random.randint(0, 4), random.choice([None, None, 0, 1, 2, 3])
    expected = {reduct for reduct in problem.reducts if len(reduct) <= size}
    stream = reducer.reducts(max_size=size, limit=limit, solver=solver)
    found = listed(problem, stream)
    assert set(found) <= expected
    assert len(found) == min(len(expected), len(expected) if limit is None else limit)
    assert stream.status == ("complete" if len(found) == len(expected) else "limit")


def minimum_reducts(reducer, problem, solver, random):
    stream = reducer.minimum_reducts(solver=solver)
    assert set(listed(problem, stream)) == {r for r in problem.reducts if problem.cost(r) == problem.minimum}
    assert stream.complete


def cheapest(reducer, problem, solver, random):
    k = random.choice([None, 1, 2, 4])
    stream = reducer.cheapest(k, solver=solver)
    found = listed(problem, stream)
    assert set(found) <= problem.reducts
    assert [problem.cost(reduct) for reduct in found] == sorted(map(problem.cost, problem.reducts))[:k]
    assert stream.complete == (len(found) == len(problem.reducts))


def count(reducer, problem, solver, random):
    size = random.choice([None, None, 1, 2, 3])
    expected = [reduct for reduct in problem.reducts if size is None or len(reduct) <= size]
    counted = reducer.count(solver=solver, max_size=size)
    assert (counted.total, counted.complete) == (len(expected), True)
    assert counted.by_size == Counter(map(len, expected))
    assert counted.by_attribute == {name: sum(name in reduct for reduct in expected) for name in problem.names}


def heuristic(reducer, problem, solver, random):
    start = some_set(problem, random) if random.random() < 0.5 else None
    result = reducer.heuristic(start=start)
    true_result(problem, result)
    if start is not None and problem.feasible(start) and problem.preserves(start):
        assert set(result.attributes) <= start


def core(reducer, problem, solver, random):
    assert reducer.core() == problem.core


def verify(reducer, problem, solver, random):
    claim = some_set(problem, random)
    verdict = reducer.verify(sorted(claim, reverse=True))
    assert (verdict.is_reduct, verdict.preserves) == (problem.is_reduct(claim), problem.preserves(claim))
    assert (verdict.attributes, verdict.cost) == (in_order(problem, claim), problem.cost(claim))
    assert verdict.redundant == problem.redundant(claim)
    assert len(verdict.violations) == sum(not problem.feasible(claim, [rule]) for rule in problem.constraints)
    if verdict.preserves or verdict.consistent_rows is None:
        assert verdict.witness is None
    else:
        true_witness(problem, claim, verdict)


def gap(reducer, problem, solver, random):
    claim = some_set(problem, random)
    verdict = reducer.verify(claim, gap=True, solver=solver)
    if not problem.reducts:
        assert (verdict.minimum, verdict.repair, verdict.gap_proven) == (None, None, False)
        return
    assert (verdict.minimum, verdict.lower_bound, verdict.gap_proven) == (problem.minimum, problem.minimum, True)
    comparable = problem.preserves(claim) and problem.feasible(claim)
    assert verdict.gap == (pytest.approx(problem.cost(claim) - problem.minimum) if comparable else None)
    assert problem.is_reduct(verdict.repair)
    assert len(set(verdict.repair) - claim) == min(len(reduct - claim) for reduct in problem.reducts)


def explain(reducer, problem, solver, random):
    explanation = reducer.explain(random.choice([None, *sorted(map(sorted, problem.reducts))]))
    chosen = frozenset(explanation)
    assert problem.is_reduct(chosen)
    for name, reason in explanation.items():
        assert (reason.needed, reason.required) == (not problem.preserves(chosen - {name}), name in problem.required)
        assert reason.substitutes == problem.substitutes(chosen, name)
        if explanation.consistent_rows is not None:
            assert reason.confused_rows == problem.confused_without(chosen, name)
            if reason.needed:
                true_witness(problem, chosen - {name}, reason)


def positive_region(reducer, problem, solver, random):
    meaning, chosen = problem.meaning, some_set(problem, random)
    assert reducer.positive_region(chosen) == meaning.labelled(meaning.positive(chosen))
    assert reducer.dependency(chosen) == close_to(meaning.dependency(chosen))
    if isinstance(meaning, reference.Impurity):
        assert reducer.impurity(chosen) == close_to(meaning.impurity(chosen))
    described = reducer.describe()
    assert described["rows"] == meaning.judged.sum()
    assert described["consistent_rows"] == meaning.positive(meaning.everything).sum()


def clauses(reducer, problem, solver, random):
    try:
        found = reducer.clauses()
    except sr.InputError as refusal:
        assert getattr(problem.meaning, "power", None), refusal
        assert "thresholds" in str(refusal)
    else:
        assert Counter(found) == Counter(problem.clauses)


def cp_sat_model(reducer, problem, solver, random):
    """The exported model allows a set exactly when it is feasible and preserves, and prices it rightly."""
    model, variables, unit = reducer.to_cp_sat()
    for chosen in (some_set(problem, random) for _ in range(3)):
        model.clear_assumptions()
        model.add_assumptions([variable if name in chosen else ~variable for name, variable in variables.items()])
        outside = cp_model.CpSolver()
        outside.parameters.num_workers, outside.parameters.catch_sigint_signal = 1, False
        solved = outside.solve(model) == cp_model.OPTIMAL
        assert solved == (problem.feasible(chosen) and problem.preserves(chosen))
        assert not solved or outside.objective_value * unit == pytest.approx(problem.cost(chosen))


def own_constraints(reducer, problem, solver, random):
    """An implication and a parity, neither of which is monotone."""
    (first, second), odd = random.choices(problem.useful, k=2), some_set(problem, random)

    def subject_to(model, chosen):
        model.add_implication(chosen[first], chosen[second])
        model.add(sum(chosen[name] for name in odd) == 2 * model.new_int_var(0, len(odd), "half") + len(odd) % 2)

    def meets(chosen):
        mine = (first not in chosen or second in chosen) and len(chosen & odd) % 2 == len(odd) % 2
        return mine and problem.feasible(chosen) and problem.preserves(chosen)

    allowed = list(filter(meets, reference.subsets(problem.useful)))
    if solver in ("native", "sat") or not allowed:
        with pytest.raises(sr.InputError if solver in ("native", "sat") else sr.InfeasibleError):
            reducer.minimum(solver=solver, subject_to=subject_to)
        return
    result, least = reducer.minimum(solver=solver, subject_to=subject_to), min(map(problem.cost, allowed))
    assert meets(frozenset(result.attributes))
    assert (result.cost, problem.cost(result.attributes), result.lower_bound, result.optimal) == (*[least] * 3, True)
    assert result.pruned == problem.is_reduct(result.attributes)


def tradeoff(reducer, problem, solver, random):
    if problem.tradeoff(float("inf")) is None:
        with pytest.raises(sr.InfeasibleError):
            reducer.tradeoff(solver=solver)
        return
    front = reducer.tradeoff(solver=solver)
    assert front.complete
    assert all(earlier.budget < later.budget for earlier, later in pairwise(front.points))
    for point in front.points:
        chosen = frozenset(point.attributes)
        assert point.proven and problem.feasible(chosen) and problem.cost(chosen) <= point.budget
        assert point.positive_rows == problem.assured_rows(chosen)
        assert [problem.assured_merit(chosen), problem.tradeoff(point.budget, True)] == close_to([point.dependency] * 2)
    for chosen in filter(problem.feasible, reference.subsets(problem.useful)):
        merit, cost = problem.assured_merit(chosen), problem.cost(chosen)
        assert any(point.budget <= cost and point.dependency >= merit - 1e-8 for point in front.points)


def subtable_measures(reducer, case, random):
    meaning, groups = case.meaning(), case.settings.get("groups")
    chosen, dependency = some_set(case.problem(), random), reducer.subtable_dependency()
    subtables = case.frame[groups].unique().tolist() if groups else dependency.index
    assert len(dependency) == len(subtables)
    assert reducer.subtable_dependency(chosen)[subtables].tolist() == close_to(meaning.gammas(chosen))
    matrices = reducer.significance_matrix(chosen), reducer.gain_matrix(chosen)
    for matrix, expected in zip(matrices, (meaning.significance(chosen), meaning.gains(chosen)), strict=True):
        assert list(matrix) == list(expected)
        for name, column in expected.items():
            assert matrix[name][subtables].tolist() == close_to(column)


def approximations(reducer, case, random):
    meaning, chosen = case.meaning(), some_set(case.problem(), random)
    if case.kind == "indiscernibility":
        with pytest.raises(sr.InputError, match="classes"):
            reducer.approximations(chosen)
        return
    if case.kind == "dominance":
        ways, ranks = {"at least": 1, "at most": -1}, set(meaning.ranks.tolist())
        sets = {(union, rank): meaning.union(chosen, way, rank) for union, way in ways.items() for rank in ranks}
    else:
        classes = case.classes()
        sets = {c: meaning.approximation(chosen, np.array([c == each for each in classes])) for c in set(classes)}
    expected, subtables = {}, case.subtables()
    for subtable in set(subtables or [None]):
        within = meaning.judged & np.array([subtable == each for each in subtables or [None]])
        for key, (lower, upper) in sets.items():
            degrees = np.array([lower, upper, 1.0 * upper - lower]) * within
            cells = [
                meaning.labelled(row)
                if lower.dtype == bool
                else close_to(
                    {label: degree for label, degree in zip(meaning.labels, row, strict=True) if degree > 1e-9}
                )
                for row in degrees
            ]
            expected[(subtable, key) if subtables else key] = dict(
                zip(("lower", "upper", "boundary"), cells, strict=True)
            )
    assert reducer.approximations(chosen).to_dict("index") == expected


def related_sets(reducer, case, random):
    meaning = case.meaning()
    expected = compress(zip(meaning.labels, meaning.related, strict=True), meaning.judged)
    assert reducer.related_sets().map(frozenset).to_dict() == dict(expected)


def local_reducts(reducer, case, random):
    labels = random.choice([None, random.sample(case.frame.index.tolist(), 1)])
    if case.kind == "impurity":
        with pytest.raises(sr.InputError, match="whole table"):
            reducer.local_reducts(labels)
        return
    meaning = case.meaning()
    found = list(reducer.local_reducts(labels))
    assert [label for label, _ in found] == list(labels or meaning.labelled(meaning.judged))
    for label, reducts in found:
        problem = replace(case, focus={"labels": [label]}).problem()
        assert sorted(reducts) == sorted(in_order(problem, reduct) for reduct in problem.reducts)


def _rule_meanings(case, cells):
    """Per relation of a conclusion, the meaning that says which rows a rule matches, and its direction."""
    if case.kind != "dominance":
        return {"is": (reference.PositiveRegion(cells, case.classes(), case.options.get("missing", "value")), 1)}
    options = case.settings | {"nominal": case.options.get("nominal", ())}
    meaning = reference.Dominance(cells, case.classes(), **options)
    return {{1: "at least", -1: "at most"}[way]: (meaning, way) for way in meaning.directions}


def rules(reducer, case, random, solver="auto"):
    if case.kind == "indiscernibility":
        with pytest.raises(sr.InputError, match="decision"):
            reducer.rules()
        return
    frame, whole, classes = case.frame, case.meaning(), case.classes()
    names = [name for name in whole.names if name not in case.wishes.get("forbid", ())]
    given = random.choice([None, [name for name in names if random.random() < 0.7]])
    found, names = reducer.rules(given, time_limit=None, solver=solver), names if given is None else given
    meanings, least, predicted = _rule_meanings(case, by_rule.binned(frame, found.cuts)[names]), 0, found.predict(frame)
    for relation, (meaning, way) in meanings.items():
        positive = meaning.positive(meaning.everything) & whole.judged
        close = cache(
            lambda chosen, meaning=meaning, way=way: meaning.close(chosen) if way == 1 else meaning.close(chosen).T
        )
        for name in set(compress(classes, positive)):
            allowed = np.array([each == name if relation == "is" else way * each >= way * name for each in classes])
            own = [rule for rule in found if (rule.conclusion.relation, rule.decision) == (relation, name)]
            if len(meanings) == 2 and allowed.all() and not (way == 1 and len(set(classes)) == 1):
                continue  # it would say nothing that the rules of the other way do not
            rows = np.flatnonzero(positive & [each == name for each in classes]).tolist()
            possible = by_rule.candidates(close, names, rows, allowed)
            least, covered = least + by_rule.fewest(rows, [matched for _, matched in possible]), set()
            for rule in own:
                matched = np.flatnonzero(by_rule.matching(frame, rule.conditions, found.orders, found.missing)).tolist()
                assert (frozenset(rule.attributes), frozenset(matched)) in possible
                assert (rule.support, rule.errors) == (len(matched), 0)
                covered.update(matched)
            assert covered >= set(rows)
            assert [predicted.iloc[row] for row in rows] == [name] * len(rows)
    assert (len(found), found.lower_bound, found.optimal, found.uncovered) == (least, least, True, 0)
    assert found.consistent_rows == positive.sum()
    if found.missing == "value":  # cutting loses no row that the raw values classify with certainty
        raw = reference.PositiveRegion(frame[names], classes)
        assert (positive == raw.positive(raw.everything) & whole.judged).all()


def conflict(problem, error):
    rules = [(option, frozenset(value) if option == "at_most_one" else value) for option, value in error.conflict]
    assert set(rules) <= set(problem.constraints)
    assert not problem.satisfiable(rules)
    assert len(rules) == problem.smallest_conflict()
    allowed = [chosen for chosen in reference.subsets(problem.useful) if problem.feasible(chosen, rules)]
    if error.witness is not None:
        widest = [chosen for chosen in allowed if not any(chosen < other for other in allowed)]
        assert any(problem.meaning.confuses(s - lost, error.witness) for s in widest for lost in problem.losses)
    return bool(allowed)


SEARCHES = (minimum, reducts, some_reducts, minimum_reducts, cheapest, count, gap, tradeoff, own_constraints)
JUDGEMENTS = (heuristic, core, verify, explain, positive_region, clauses, cp_sat_model)
_NEED_A_REDUCT = (minimum, reducts, some_reducts, minimum_reducts, cheapest, count, heuristic, explain)


def ask(question, reducer, problem, solver, random):
    """Check one question or, where the constraints allow no reduct, the error that it must raise."""
    if question in (tradeoff, positive_region) and reducer.describe()["consistent_rows"] is None:
        with pytest.raises(sr.InputError, match="custom"):
            reducer.tradeoff() if question is tradeoff else reducer.positive_region()
    elif problem.reducts or question not in _NEED_A_REDUCT:
        question(reducer, problem, solver, random)
    else:
        with pytest.raises(sr.InfeasibleError) as raised:
            question(reducer, problem, solver, random)
        if conflict(problem, raised.value) and reducer.describe()["consistent_rows"] is not None:
            assert raised.value.witness
