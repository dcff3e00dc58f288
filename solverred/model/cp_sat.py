"""The encoding of a formulation for OR-Tools' CP-SAT, for its back end and for users' own models."""

from __future__ import annotations

from collections.abc import Sequence

from ortools.sat.python import cp_model

from solverred.model.formulation import AtLeast, Formulation


class CpSatEncoding:
    """Follows a formulation as it grows. `chosen` has the attributes' variables, which are the model's first."""

    def __init__(self, formulation: Formulation, names: Sequence[str] | None = None) -> None:
        self.model, self._formulation = cp_model.CpModel(), formulation
        self._variables: list[cp_model.IntVar] = []
        self._indices: dict[int, int] = {}
        """Each literal's number in the model. A user's own variables may stand between ours."""
        self._clauses = self._inequalities = 0
        self._declare(names or ())
        self.chosen = self._variables[: formulation.width]
        self.model.add_bool_and(self.literals(formulation.units))
        for group in formulation.at_most_one:
            self.model.add_at_most_one(self.literals(group))
        for fee, group in formulation.fees:
            self.model.add_max_equality(self._variables[fee - 1], self.literals(group) or [0])
        self.cost = cp_model.LinearExpr.weighted_sum(
            self.literals(list(formulation.prices)), list(formulation.prices.values())
        )
        self.update()

    def _declare(self, names: Sequence[str] = ()) -> None:
        for number in range(len(self._variables), self._formulation.variables):
            variable = self.model.new_bool_var(names[number] if number < len(names) else "")
            self._variables.append(variable)
            self._indices[number + 1], self._indices[-number - 1] = variable.index, -variable.index - 1

    def literals(self, literals: Sequence[int]) -> list:
        return [self._variables[each - 1] if each > 0 else ~self._variables[-each - 1] for each in literals]

    def update(self) -> None:
        """Add whatever the formulation has gained since the last call."""
        formulation, constraints, index_of = self._formulation, self.model.proto.constraints, self._indices.__getitem__
        self._declare()
        for clause in formulation.clauses[self._clauses :]:  # `add_bool_or` checks each literal, which takes far longer
            constraints.add().bool_or.literals.extend(list(map(index_of, clause)))
        for inequality in formulation.inequalities[self._inequalities :]:
            self.add(inequality)
        self._clauses, self._inequalities = len(formulation.clauses), len(formulation.inequalities)

    def add(self, inequality: AtLeast) -> None:
        total = cp_model.LinearExpr.weighted_sum(self.literals(inequality.literals), inequality.weights)
        self.model.add(total >= inequality.bound)
