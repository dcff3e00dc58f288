"""Each command prints the library's answer."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import solverred as sr

from .conftest import INSTANCES, IRIS, QIAN, ZOO


@pytest.mark.parametrize("solver", ["auto", "native", "sat", "cp-sat"])
def test_minimum_has_the_fields_of_the_result(ask, solver):
    fields = ask("minimum", QIAN, "--solver", solver)
    expected = sr.Reducer(sr.read_table(QIAN)).minimum(solver=solver).to_dict()
    assert fields | {"seconds": 0} == expected | {"seconds": 0}
    assert (fields["attributes"], fields["optimal"], fields["consistent_rows"]) == (["a", "c"], True, 5)


def test_the_reading_goes_to_standard_error_and_the_result_to_standard_output(run):
    done, table = run("count", ZOO), sr.read_table(ZOO)
    assert (done.status, done.err, done.out) == (0, f"{table.summary}\n", f"{sr.Reducer(table).count()}\n")


def test_a_table_may_be_piped_in(ask, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(ZOO).read_bytes())))
    assert ask("core", "-")["attributes"] == ["Aquatic", "Legs"]


def test_heuristic_repairs_a_start_and_may_leave_it_unpruned(ask):
    assert ask("heuristic", QIAN, "--start", "b,c,d")["attributes"] == ["b", "c", "d"]
    kept = ask("heuristic", QIAN, "--start", "a,b,c", "--no-prune", "--method", "degree")
    assert (kept["attributes"], kept["pruned"], kept["method"]) == (["a", "b", "c"], False, "degree")


@pytest.mark.parametrize(
    ("flags", "expected", "ending"),
    [
        ([], {"a,c", "a,b,d", "b,c,d"}, "3 reducts: the list is complete"),
        (["--minimum"], {"a,c"}, "1 reduct of least cost: the list is complete"),
        (["--max-size", 2], {"a,c"}, "of at most 2 attributes"),
        (["--cheapest", 1], {"a,c"}, "the cheapest"),
        (["--limit", 0], set(), "the list is incomplete"),
    ],
)
def test_reducts_are_listed_one_per_line(run, flags, expected, ending):
    done = run("reducts", QIAN, *flags)
    assert (set(done.lines), len(done.lines)) == (expected, len(expected))
    assert ending in done.err and "positive-region. 5 of 7 rows are consistent in this table" in done.err


def test_reducts_as_json_arrays_in_a_file(run):
    assert run("reducts", QIAN, "--json", "-o", "all.jsonl").out == ""
    listed = map(json.loads, Path("all.jsonl").read_text().splitlines())
    assert sorted(listed) == [["a", "b", "d"], ["a", "c"], ["b", "c", "d"]]


def test_count_within_a_size(ask):
    assert ask("count", ZOO, "--max-size", 6)["by_size"] == {"5": 7, "6": 18}


@pytest.mark.parametrize(
    ("claim", "status", "words"),
    [("a,c", 0, "A reduct"), ("a,b", 1, "it confuses rows x"), ("a,b,c", 1, "b can be dropped"), ("", 1, "(none)")],
)
def test_verify_answers_by_its_exit_status(run, claim, status, words):
    done = run("verify", QIAN, "--attributes", claim)
    assert done.status == status and words in done.out


def test_verify_gives_the_gap(ask):
    verdict = ask("verify", QIAN, "--attributes", "1,2,4", "--positions-from", 1, "--gap")
    assert (verdict["attributes"], verdict["gap"], verdict["gap_proven"]) == (["a", "b", "d"], 1, True)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("a,c\na,b\n", []),
        ('["a", "c"]\n["a", "b"]', []),
        ("# from another tool\n{a, c}\n\n{ b a }\n", []),
        ("a\tc\r\na;b\r\n", []),
        ("['a', 'c']\n('a', 'b')\n", []),
        ("0 2\n[0, 1]\n", ["--positions-from", 0]),
        ("1,3\n1,2\n", ["--positions-from", 1]),
    ],
)
def test_a_file_of_claims(ask, save, text, flags):
    judged = ask("verify", QIAN, "--claims", save("claims.txt", text), *flags, status=1)
    verdicts = [(verdict["attributes"], verdict["is_reduct"]) for verdict in judged["verdicts"]]
    assert verdicts == [(["a", "c"], True), (["a", "b"], False)]


@pytest.mark.parametrize("table", [QIAN, INSTANCES / "cases/one-class.csv"])
def test_what_reducts_prints_passes_verify(run, save, table):
    listed = run("reducts", table)
    done = run("verify", table, "--claims", save("claims.txt", listed.out), "--gap")
    assert done.status == 0 and f"Reducts: {len(listed.lines)} of {len(listed.lines)} claim" in done.out


@pytest.mark.parametrize(
    ("row", "case", "holds"),
    [
        ("1,1,2,1,0", "equals-inconsistent", True),
        ("1,1,1,2,1", "agrees", True),
        ("2,1,2,2,1", "contradicts", False),
        ("2,2,1,1,1", "new", False),
    ],
)
def test_update_on_the_four_additions_of_the_paper(run, ask, save, row, case, holds):
    more = save("more.csv", f"object,a,b,c,d,decision\nx10,{row}\n")
    revision = ask("update", QIAN, "--add", more, "--attributes", "a,c")
    assert (revision["cases"], revision["still_holds"], revision["added"]) == ([case], holds, ["x10"])
    assert (revision["attributes"] == ["a", "c"]) == holds
    assert holds or ("x10" in revision["witness"] and revision["lost_rows"])
    whole = save("whole.csv", f"{Path(QIAN).read_text()}x10,{row}\n")
    assert run("verify", whole, "--attributes", ",".join(revision["attributes"])).status == 0


def test_update_replaces_a_row_under_its_label(run, ask, save):
    flags = ["--remove", "x8b,x9", "--add", save("more.csv", "object,a,b,c,d,decision\nx9,1,1,1,2,1\n"), "--minimum"]
    revision = ask("update", QIAN, *flags)
    assert (revision["removed"], revision["added"], revision["rows"]) == (["x8b", "x9"], ["x9"], 6)
    fresh = sr.Reducer(sr.read_table(QIAN).frame.drop("x8b")).minimum()
    assert (revision["size"], revision["optimal"]) == (fresh.size, True)
    assert "Added 1 row and removed 2 rows" in run("update", QIAN, *flags).out


def test_update_says_when_the_claim_was_no_reduct_before(run):
    assert (
        "{a} was no reduct before the update, and is none now"
        in run("update", QIAN, "--remove", "x1", "--attributes", "a").out
    )


def test_update_cuts_new_rows_as_it_cut_the_table(ask, save):
    table = save("t.csv", "fever,flu\n36.4,no\n36.6,no\n38.9,yes\n39.5,yes\n")
    revision = ask("update", table, "--bins", 2, "--add", save("more.csv", "fever,flu\n41.3,yes\n"))
    assert (revision["cases"], revision["cuts"]) == (["agrees"], {"fever": [37.75]})


def test_explain_and_tradeoff(ask):
    reducer = sr.Reducer(sr.read_table(QIAN))
    assert ask("explain", QIAN) == reducer.explain().to_dict()
    assert ask("explain", QIAN, "--attributes", "b,c,d")["attributes"] == ["b", "c", "d"]
    assert ask("tradeoff", QIAN)["points"] == reducer.tradeoff().to_dict()["points"]


def test_dependency(ask):
    assert ask("dependency", QIAN)["dependency"] == 5 / 7
    family = ask("dependency", QIAN, "--attributes", "a", "--delta", 0, "--blocks", 2)
    expected = sr.Reducer(sr.read_table(QIAN), criterion=sr.Neighborhood(0, blocks=2)).subtable_dependency(["a"])
    assert list(family["by_subtable"].values()) == expected.tolist()


def test_clauses(run, ask):
    assert run("clauses", QIAN).lines == ["a,b", "a,c", "a,d", "b,c", "c,d"]
    assert ask("clauses", QIAN)["clauses"][0] == ["a", "b"]


@pytest.mark.parametrize("name", ["m.cnf", "m.wcnf", "m.shd", "m.hgr", "m.cnf.gz"])
def test_an_export_answers_as_its_table(run, ask, name):
    assert run("export", ZOO, "--require", "Tail", "-o", name).status == 0
    assert set(run("reducts", name).lines) == set(run("reducts", ZOO, "--require", "Tail").lines)
    assert ask("core", name)["attributes"] == ["Aquatic", "Legs"]


@pytest.mark.parametrize("flag", ["--to", "--format"])
def test_an_edge_list_on_standard_output_has_its_names_on_standard_error(run, flag):
    done = run("export", QIAN, flag, "shd")
    assert sorted(done.lines) == ["1 2", "1 3", "1 4", "2 3", "3 4"] and 'attribute 3 "c"' in done.err


def test_options_name_the_numbers_of_a_clause_file(run, ask, save):
    edges = [save("edges.dat", "0 1\n1 2\n"), "--format", "shd"]
    assert ask("minimum", *edges, "--forbid", 1)["attributes"] == [0, 2]
    assert ask("minimum", *edges, "--costs", save("costs.csv", "0,1\n1,5\n2,1\n"))["cost"] == 2
    assert "it misses clause 1" in run("verify", *edges, "--attributes", 0).out


def test_output_is_the_reduced_table_as_it_was_typed(run, save):
    table = save("t.csv", "id,site,x,y,d\np1,n,1.50,0,a\np2,n,2.5,0,b\np3,s,1.50,0,b\n")
    assert run("minimum", table, "--delta", 0, "--groups", "site", "-o", "small.csv").status == 0
    assert Path("small.csv").read_text() == "id,site,x,d\np1,n,1.50,a\np2,n,2.5,b\np3,s,1.50,b\n"


def test_evaluate_cuts_within_each_fold(ask):
    fields = ask("evaluate", IRIS, "--folds", 2, "--bins", 2, "--seed", 3, "--require", "a1")
    expected = sr.evaluate(sr.read_table(IRIS), folds=2, bins=2, seed=3, require=["a1"]).to_dict()
    assert fields | {"seconds": 0} == expected | {"seconds": 0}


def test_sweep_with_a_plot(ask):
    fields = ask("sweep", IRIS, "--deltas", "0.1,0.05", "--folds", 2, "--metric", "chebyshev", "--plot", "sweep.svg")
    reducer = sr.Reducer(pd.read_csv(IRIS), criterion=sr.Neighborhood(0.1, "chebyshev"))
    assert [point["delta"] for point in fields["points"]] == [0.05, 0.1]
    assert fields["points"][1]["consistent_rows"] == reducer.describe()["consistent_rows"]
    assert "<svg" in Path("sweep.svg").read_text()


def test_experiments(ask):
    fields = ask(
        "experiments", INSTANCES, "--tables", "iris", "--studies", "positive-region", "--folds", 2, "--bins", 2
    )
    assert [trial["method"] for trial in fields["trials"]] == ["all attributes", "minimum", "pair-count"]


def test_report(run):
    assert run("report", ZOO, "-o", "zoo.html").status == 0
    assert all(words in Path("zoo.html").read_text("utf-8") for words in ("zoo.csv", "Aquatic"))


HOSTILE = "a\x1b[2J,=b\x9b,c\n0,0,x\n1,0,y\n0,1,z\n"


@pytest.mark.parametrize("words", ["reducts", "reducts --json", "clauses", "minimum --json", "count --plot p.png"])
def test_no_control_character_reaches_the_terminal(run, save, words):
    command, *flags = words.split()
    done = run(command, save("t.csv", HOSTILE), *flags)
    assert done.status == 0 and "[2J" in done.out
    assert all(char.isprintable() for char in (done.out + done.err).replace("\n", ""))


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_escaped_and_guarded_names_pass_verify(run, save, flags):
    listed = run("reducts", save("t.csv", HOSTILE), *flags).out
    assert flags or listed == "a\\u001b[2J,'=b\\u009b\n"
    assert run("verify", "t.csv", "--claims", save("claims", listed)).status == 0


def test_thresholds_are_exported_as_opb_by_default(run):
    assert run("export", IRIS).out.startswith("* #variable= 4 ")
    assert "Subject To" in run("export", IRIS, "--max-loss", "0.02", "--format", "lp").out


@pytest.mark.parametrize("words", ["minimum", "count", "explain", "reducts", "export", "verify --gap --attributes a1"])
def test_the_time_limit_covers_preparing_the_table(run, monkeypatch, words):
    command, *flags = words.split()
    monkeypatch.setattr("solverred.cli.invocation._LEAST_TO_PREPARE", 0)
    monkeypatch.setattr("solverred.cli.invocation.GRACE", 0)
    done = run(command, IRIS, "--time-limit", "0", *flags)
    assert "while the table was being prepared" in done.out + done.err
    assert done.status == 2 * (command in ("export", "verify"))


def test_select_writes_the_columns_that_it_keeps(run, ask):
    expected = sr.select(sr.read_table(IRIS), k=2, forbid="a4")
    fields = ask("select", IRIS, "-k", 2, "--forbid", "a4", "-o", "small.csv")
    assert (tuple(fields["attributes"]), fields["score"]) == (expected.attributes, expected.score)
    assert list(sr.read_table("small.csv").frame) == [*expected.attributes, "class"]
    assert "always guessing" in run("select", IRIS, "--decision", "a1").out


def test_evaluate_takes_a_fixed_set_and_metrics(ask):
    fields = ask(
        "evaluate",
        IRIS,
        "--attributes",
        "a3",
        "--scoring",
        "f1_macro",
        "--classifiers",
        "tree",
        "--repeats",
        2,
        "--folds",
        2,
    )
    assert (list(fields["scores"]), list(fields["accuracy"]), fields["chosen"]["a3"]) == (
        ["f1_macro", "accuracy"],
        ["tree"],
        4,
    )


def test_experiments_as_latex(run):
    done = run("experiments", INSTANCES, "--tables", "zoo", "--folds", 2, "--methods", "heuristic", "--latex")
    assert done.out.startswith("\\begin{table}") and "& heuristic &" in done.out
