"""The exact step of selection, against trying every subset."""

import numpy as np
import pytest

from solverred.model import bits
from solverred.model.names import Names
from solverred.questions.costs import declare
from solverred.selection.coverage import Choice
from tests import reference
from tests.scenarios import cases, random_wishes


def draw(random):
    names = list(range(random.randint(1, 8)))
    worths = [random.choice([1, 5, 40, 300, 9000]) for _ in range(random.randint(1, 6))]
    offers = [[int(worth * random.choice([0, 0, 0, 0.5, 0.7, 0.99, 1])) for _ in names] for worth in worths]
    wishes = {
        name: wish for name, wish in random_wishes(random, names).items() if name not in ("max_loss", "redundancy")
    }
    return names, offers, wishes, random.choice([0.5, 0.9, 0.985, 1]), random.randint(1, 4)


@pytest.mark.parametrize("sized", [False, True])
def test_the_choice_is_the_best(sized):
    for names, offers, wishes, share, size in cases(120, draw):
        problem = reference.Problem(reference.Clauses([], names), **wishes)
        allowed = [
            chosen
            for chosen in reference.subsets(names)
            if problem.feasible(chosen) and (not sized or len(chosen) <= size)
        ]
        if not allowed:
            continue
        kept = {chosen: sum(max((line[a] for a in chosen), default=0) for line in offers) for chosen in allowed}
        choice, wanted = (
            Choice(np.array(offers), declare(Names(names), **wishes), size if sized else None),
            int(share * sum(map(max, offers))),
        )
        choice.keep_most() if sized else choice.keep_cheaply(wanted)
        chosen, enough = frozenset(bits.members(choice.chosen)), [each for each in allowed if kept[each] >= wanted]
        assert choice.is_proven and chosen in allowed
        if sized:
            assert kept[chosen] == max(kept.values())
            assert len(chosen) == size or not any(chosen < other for other in allowed)
        elif enough:
            assert (problem.cost(chosen), -kept[chosen]) == min((problem.cost(each), -kept[each]) for each in enough)
        else:
            assert (-kept[chosen], problem.cost(chosen)) == min((-kept[each], problem.cost(each)) for each in allowed)
