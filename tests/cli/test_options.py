"""Flags reach the library, and bad ones get one line."""

import inspect
from pathlib import Path

import pytest

import solverred as sr
from solverred.cli import arguments
from solverred.cli.commands import COMMANDS
from solverred.criteria.registry import CRITERIA
from solverred.io.clauses.formats import FORMATS
from solverred.questions.papers import METHODS

from .conftest import INSTANCES, IRIS, QIAN


@pytest.mark.parametrize(
    ("command", "function", "otherwise"),
    [
        ("minimum", sr.read_table, {"source", "like"}),
        ("minimum", sr.Reducer, {"table", "progress"}),
        *(
            (name, getattr(sr.Reducer, name), {"self", "executor", "subject_to"})
            for name in COMMANDS
            if hasattr(sr.Reducer, name)
        ),
        ("evaluate", sr.evaluate, {"table", "reducer_options"}),
        ("sweep", sr.sweep, {"table", "reducer_options"}),
        ("experiments", sr.experiments, {"folder", "on_table"}),
        ("report", sr.report, {"reducer", "path", "inputs"}),
    ],
)
def test_every_keyword_is_a_flag(command, function, otherwise):
    assert set(inspect.signature(function).parameters) - otherwise <= set(arguments.flags_of(command).values())


def test_the_choices_are_those_of_the_library():
    for kind in CRITERIA.values():
        assert set(kind().options()) <= set(arguments.flags_of("minimum").values())
    assert (set(arguments.METHODS), set(arguments.CLAUSE_FORMATS)) == ({"auto", *METHODS}, set(FORMATS))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_the_reference_name_every_flag(run, command):
    done, reference = run(command, "--help"), (INSTANCES.parent / "docs/command.md").read_text("utf-8")
    assert done.status == 0 and f"`{command}`" in reference
    assert [flag for flag in arguments.flags_of(command) if flag not in done.out or flag not in reference] == []


@pytest.mark.parametrize(
    ("flags", "criterion"),
    [
        ("--delta 0.2", sr.Neighborhood(0.2)),
        ("--delta 0.2 --metric manhattan --blocks 3", sr.Neighborhood(0.2, "manhattan", blocks=3)),
        ("--delta 0.2 --no-scale", sr.Neighborhood(0.2, scale=False)),
        ("--criterion related-family --delta 0.1 --range a3=-5,50", sr.RelatedFamily(0.1, ranges={"a3": (-5, 50)})),
        (
            "--criterion dominance --unions both --lower-is-better a2 "
            "--order class=Iris-setosa,Iris-versicolor,Iris-virginica",
            sr.Dominance("both", ["a2"], {"class": ["Iris-setosa", "Iris-versicolor", "Iris-virginica"]}),
        ),
    ],
)
def test_a_criterion_gets_its_options(ask, flags, criterion):
    expected = sr.Reducer(sr.read_table(IRIS), criterion=criterion).count().to_dict()
    fields = ask("count", IRIS, *flags.split())
    assert all(fields[key] == expected[key] for key in ("criterion", "delta", "consistent_rows", "by_attribute"))


@pytest.mark.parametrize(("order", "consistent"), [("grade=1,2.5,3", 1), ("grade=3.0, 2.50, 1", 3)])
def test_an_order_matches_a_numeric_column(ask, save, order, consistent):
    table = save("t.csv", "x,grade\n5,3\n7,2.5\n9,1\n")
    assert ask("core", table, "--criterion", "dominance", "--order", order)["consistent_rows"] == consistent


def test_indiscernibility_has_no_decision(run, save):
    done = run("reducts", save("t.csv", "a,b\n0,0.11\n0,0.52\n1,0.11\n"), "--criterion", "indiscernibility")
    assert done.lines == ["a,b"] and "no decision" in done.err


def test_missing_any_and_max_loss(ask):
    gaps = INSTANCES / "cases/missing-any.csv"
    assert [ask("core", gaps, "--missing", way)["consistent_rows"] for way in ("value", "any")] == [3, 1]
    loose = ask("minimum", QIAN, "--max-loss", 0.5)
    assert loose["size"] == 1 and 0 < len(loose["given_up"]) <= 3


def test_constraints(run):
    assert set(run("reducts", QIAN, "--at-most-one", "a,c").lines) == {"a,b,d", "b,c,d"}
    assert run("reducts", QIAN, "--require", "b", "--require", "d", "--forbid", "a").lines == ["b,c,d"]


@pytest.mark.parametrize(
    "text",
    [
        "attribute,cost\na,5\nb,0.1\nc,0.2\nd,0\n",
        "a,5\nb,0.1\nc,0.2\nd,0\n",
        "Prices\n\nname;EUR\na;5\nb;0,1\nc;0,2\nd;0\n",
        "cost\tname\n5\ta\n0.1\tb\n0.2\tc\n0\td\n",
    ],
)
def test_costs_are_exact(ask, save, text):
    result = ask("minimum", QIAN, "--costs", save("costs.csv", text))
    assert (result["attributes"], result["cost"]) == (["b", "c", "d"], 0.3)
    assert ask("minimum", QIAN, "--costs", "costs.csv", "--shared-cost", "6.5=b,d")["cost"] == 5.2
    assert ask("minimum", QIAN, "--costs", "costs.csv", "--ignore", "d")["cost"] == 5.2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,-1\nb,1\nc,1\nd,1\n", "the cost of 'a'"),
        ("a,1\nb,NaN\nc,1\nd,1\n", "the cost of 'b'"),
        ("a,1\nb,\nc,1\nd,1\n", "the cost of 'b'"),
        ("a,dear\nb,1\nc,1\nd,1\n", "no cost for 'a'"),
        ("a,1\nb,1\nc,1\nd,1\ne,1\n", "costs: there is no attribute 'e'"),
        ("a,1\na,2\n", "'a' twice"),
        ('name,cost\na,"1,000"\nb,1\n', "ambiguous"),
        ("a,b,c,d\n1,1,1,1\n", "two columns"),
    ],
)
def test_bad_costs(refusal, save, text, words):
    assert words in refusal("minimum", QIAN, "--costs", save("costs.csv", text))


def test_names_with_commas_spaces_quotes_and_equals_signs(run, ask, save):
    table = save("t.csv", '"weight, kg",blood type,"a=""b""",体温,d\n1,A,lo,1,0\n2,B,hi,2,1\n')
    assert set(run("reducts", table).lines) == {'"weight, kg"', "blood type", '"a=""b"""', "体温"}
    names = '"weight, kg", blood type,"a=""b""",体温'
    assert ask("dependency", table, "--attributes", names)["attributes"] == [
        "weight, kg",
        "blood type",
        'a="b"',
        "体温",
    ]
    assert ask("verify", table, "--attributes", '"a=""b"""', "--criterion", "dominance", "--order", '"a=""b"""=lo,hi')[
        "is_reduct"
    ]


@pytest.mark.parametrize("flags", ["--require id", "--keep id", "--nominal id", "--no-id"])
def test_a_column_that_an_option_means_to_use_is_not_set_aside(ask, save, flags):
    table = save("t.csv", "id,a,d\n1,0,x\n2,1,y\n")
    assert list(ask("count", table)["by_attribute"]) == ["a"]
    assert list(ask("count", table, *flags.split())["by_attribute"]) == ["id", "a"]


def test_reading_options(ask, save):
    table = save("t.txt", "k1|x|-|0\nk2|y|é|0\n", "cp1252")
    reading = "--no-header --separator bar --encoding cp1252 --id a1 --decision a2 --ignore a4 --missing-values -"
    verdict = ask("verify", table, *reading.split(), "--missing", "any", "--attributes", "")
    assert (verdict["rows"], verdict["consistent_rows"]) == (2, 0)


def test_cuts_are_reported(run, ask):
    cuts = sr.discretize(sr.read_table(IRIS), "equal-width", 2).cuts
    flags = ["--discretize", "equal-width", "--bins", 2]
    assert ask("minimum", IRIS, *flags)["cuts"] == {name: list(points) for name, points in cuts.items()}
    assert f"Cuts of 'a1': {cuts['a1'][0]}\n" in run("reducts", IRIS, *flags).err
    assert list(ask("core", IRIS, "--discretize-columns", "a2")["cuts"]) == ["a2"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("minimun FILE", "did you mean 'minimum'"),
        ("", "COMMAND"),
        ("minimum", "FILE"),
        ("minimum absent.csv", "absent.csv: cannot be read"),
        ("minimum FILE --decison d", "did you mean --decision"),
        ("minimum FILE --decision decison", "did you mean 'decision'"),
        ("minimum FILE --require a b", "join a list with commas"),
        ("minimum FILE --require e", "--require: there is no column 'e'"),
        ('minimum FILE --require "a', "is not a list"),
        ("minimum FILE --forbid a,c", "no reduct meets"),
        ("minimum FILE --time-limit nan", "--time-limit: give a number"),
        ("minimum FILE --delta=-1", "--delta: give a number"),
        ("minimum FILE --max-loss 2", "max_loss (--max-loss) must be"),
        ("minimum FILE --jobs 0", "jobs must be"),
        ("minimum FILE --solver glpk", "cp-sat"),
        ("minimum FILE --metric manhattan", "it needs --criterion neighborhood"),
        ("minimum FILE --criterion dominance --delta 0.1", "--delta does not apply to dominance"),
        ("minimum FILE --criterion dominance --missing value", "does not apply to dominance"),
        ("minimum FILE --criterion dominance --order a=low,high", "'a' holds numbers"),
        ("minimum FILE --criterion dominance --order a=1,2 --order a=2,1", "twice"),
        ("minimum FILE --criterion dominance --order a", "COL=worst,...,best"),
        ("minimum FILE --criterion indiscernibility --decision d", "use --ignore"),
        ("minimum FILE --delta 0 --range a=1", "COL=LOW,HIGH"),
        ("minimum FILE --shared-cost a=5", "FEE=a,b"),
        ("minimum FILE --scheduler= ", "--scheduler is empty"),
        ("minimum FILE -o small.doc", "must end in"),
        ("minimum - --costs -", "only one file"),
        ("core FILE --limit 3", "--limit does not apply to core"),
        ("count FILE --plot p.doc", ".png"),
        ("reducts FILE --minimum --max-size 2", "does not go with --minimum"),
        ("reducts FILE --cheapest 2 --limit 1", "does not go with --cheapest"),
        ("verify FILE", "--attributes"),
        ("verify FILE --attributes decision", "the decision"),
        ("verify FILE --attributes 0 --positions-from 1", "not a position from 1 to 4"),
        ("verify FILE --attributes a --solver sat", "add --gap"),
        ("verify FILE --claims numbers.txt", "line 2: there is no attribute '1'; for positions"),
        ("verify FILE --claims absent.txt", "absent.txt"),
        ("update FILE --attributes a,c", "--add"),
        ("update FILE --remove x2", "there is no row 'x2'"),
        ("explain FILE --attributes a", "does not preserve"),
        ("export FILE --to pace --shared-cost 1=a", "cannot hold costs"),
        ("export FILE --delta 0.6 --to cnf", "thresholds"),
        ("report FILE", "-o report.html"),
        ("minimum m.hgr --decision d", "--decision applies to tables"),
        ("minimum m.hgr -o small.csv", "--output needs a table"),
        ("update m.hgr --remove 0", "update needs a table"),
    ],
)
def test_bad_input_gets_one_line(refusal, save, line, words):
    save("m.hgr", "p hs 2 1\n1 2\n")
    save("numbers.txt", "a,c\n1 3\n")
    assert words in refusal(*[QIAN if word == "FILE" else word for word in line.split()])


@pytest.mark.parametrize("command", ["minimum", "reducts", "export --to wcnf", "report"])
@pytest.mark.parametrize("target", ["t.csv", "costs.csv"])
def test_no_input_is_overwritten(refusal, save, command, target):
    texts = {"t.csv": "a,d\n0,x\n1,y\n", "costs.csv": "a,1\n"}
    for name, text in texts.items():
        save(name, text)
    assert "is an input" in refusal(*command.split(), "t.csv", "--costs", "costs.csv", "-o", target)
    assert Path(target).read_text() == texts[target]
