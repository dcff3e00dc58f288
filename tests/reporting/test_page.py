import re
from xml.etree import ElementTree

import pandas as pd
import pytest

import solverred as sr
from solverred.common.clock import OutOfTime
from tests.evaluation.samples import INSTANCES, hard, instance

SMALL = pd.DataFrame({"a": [0, 0, 1, 1, 1], "b": [0, 1, 0, 1, 1], "c": [0, 1, 0, 1, 1], "d": list("xyyxz")})


def body(page: str) -> ElementTree.Element:
    """The body is well-formed XML too, so any name that escaped escaping would show or fail here."""
    return ElementTree.fromstring(page[page.index("<body") : page.index("</html>")])


def section(page: str, key: str) -> ElementTree.Element:
    return body(page).find(f"section[@id='{key}']")


def text(element: ElementTree.Element) -> str:
    return "".join(element.itertext())


def rows(page: str, key: str) -> list[list[str]]:
    return [[text(cell).strip() for cell in row] for row in section(page, key).findall(".//tbody/tr")]


def test_every_part_of_a_small_table():
    page = sr.report(sr.Reducer(SMALL))
    assert "Proven optimal" in text(section(page, "minimum"))
    assert [chip.text for chip in section(page, "core").iter("bdi")] == ["a"]
    assert [row[:3] for row in rows(page, "shares")] == [["a", "2", "100.0%"], ["b", "1", "50.0%"], ["c", "1", "50.0%"]]
    assert [row[:2] for row in rows(page, "sizes")] == [["2", "2"]]
    assert [row[:3] for row in rows(page, "tradeoff")] == [
        ["0", "0.0000", "0"],
        ["1", "0.0000", "0"],
        ["2", "0.6000", "3"],
    ]
    bars = section(page, "tradeoff").iterfind(".//td/div")
    assert [bar.get("style").partition("%")[0] for bar in bars] == ["width:0.00", "width:0.00", "width:60.00"]
    assert [row[1] for row in rows(page, "reasons")] == ["3", "3"]
    assert rows(page, "inconsistent") == [["3", "x", "1", "1", "1"], ["4", "z", "1", "1", "1"]]
    assert section(page, "significance") is None
    assert "Partial" not in page


def test_it_leads_with_the_selection_and_defines_its_terms():
    wine = instance("wine")
    page, selection = sr.report(sr.Reducer(wine, forbid="a7")), sr.select(wine, forbid="a7")
    assert body(page).find("section").get("id") == "selection"
    assert tuple(chip.text for chip in section(page, "selection").iterfind("p/bdi")) == selection.attributes
    assert rows(page, "selection")[0][:2] == ["the selection", f"{selection.score:.1%}"]
    assert text(body(page).find("nav/a")) == f"{selection.score:.1%}held-out accuracy, with {selection.size} columns"
    assert {"Reduct", "Core", "Held-out rows", "δ"} <= {term.text for term in section(page, "terms").iter("dt")}


def test_it_says_when_nothing_predicts_and_has_no_selection_without_a_decision():
    wine = instance("wine")
    shuffled = wine.assign(**{"class": wine["class"].sample(frac=1, random_state=0).to_numpy()})
    assert "No column was seen to predict" in text(section(sr.report(sr.Reducer(shuffled), time_limit=5), "selection"))
    assert section(sr.report(sr.Reducer(SMALL, criterion="indiscernibility")), "selection") is None


def test_inconsistent_rows_follow_updates_and_repeated_labels():
    reducer = sr.Reducer(SMALL)
    reducer.remove([0, 4])
    reducer.add({"a": 0, "b": 1, "c": 1, "d": "new"})
    assert [row[:2] for row in rows(sr.report(reducer), "inconsistent")] == [["1", "y"], ["5", "new"]]
    assert [row[1] for row in rows(sr.report(sr.Reducer(SMALL.set_axis(["r"] * 5))), "inconsistent")] == ["x", "z"]


def test_a_family_has_a_heat_map():
    reducer = sr.Reducer(instance("iris"), criterion=sr.Neighborhood(0.1, blocks=3))
    shown = rows(sr.report(reducer), "significance")
    matrix = reducer.significance_matrix(reducer.minimum().attributes)
    assert [[float(cell) for cell in row[1:]] for row in shown[:3]] == matrix.round(3).to_numpy().tolist()
    assert len(shown) == 6


def test_names_and_values_stay_text_and_nothing_is_fetched():
    odd = ["<script>alert(1)</script>", '"><img src=x>', "色泽 & </td>", "<svg onload='x'>"]
    frame = SMALL.set_axis(odd, axis=1).map(lambda cell: f"<u>{cell}").set_axis([f"<a>{at}" for at in range(5)])
    page = sr.report(
        sr.Reducer(frame.assign(site="<hr>"), criterion=sr.Neighborhood(groups="site")), title="</title><q>"
    )
    assert all(name in text(body(page)) for name in [*odd, "<u>z", "<a>4", "<hr>", "</title><q>"])
    assert not re.search(r"<(script|img|u|hr|q|link|iframe)\b|https?:|url\(|@import", page)
    assert all(link.get("href").startswith("#") for link in body(page).iter("a"))


def test_a_hard_table_gets_a_partial_report():
    page = sr.report(sr.Reducer(hard()), time_limit=0.5)
    assert "Partial report" in page
    assert "not proven minimum" in text(section(page, "minimum"))
    assert not re.search(r"Proven optimal|proven minimum reduct|There are", page)


def test_no_time_at_all():
    page = sr.report(sr.Reducer(hard()), time_limit=0)
    assert all("Time ran out" in text(section(page, key)) for key in ("core", "shares", "sizes", "tradeoff"))


@pytest.mark.parametrize(("stop", "later"), [(KeyboardInterrupt, "interrupted"), (OutOfTime, "2 reducts")])
def test_a_stop_keeps_what_was_found(monkeypatch, stop, later):
    def core(self):
        raise stop

    monkeypatch.setattr(sr.Reducer, "core", core)
    page = sr.report(sr.Reducer(SMALL))
    assert "Not finished: core" in page
    assert "Proven optimal" in text(section(page, "minimum"))
    assert later in text(section(page, "shares"))


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: sr.Reducer.from_clauses([{"a", "b"}, {"b", "c"}]), "misses clause"),
        (lambda: sr.Reducer.from_coverings({"a": [{0}, {1, 2}]}, [0, 1, 0]), "do not classify 2 rows"),
        (lambda: sr.Reducer.from_function(lambda chosen: len(chosen) > 1, ["a", "b", "c"]), "no rows to count"),
        (lambda: sr.Reducer(SMALL.assign(d=1)), "every row has the same decision"),
        (lambda: sr.Reducer(SMALL, costs={"a": 0.5, "b": 3, "c": 2}), "Cost against dependency"),
        (lambda: sr.Reducer(SMALL, require=["b", "c"]), "(required)"),
        (lambda: sr.Reducer(instance("zoo"), max_loss=0.05), "Gives up"),
        (lambda: sr.Reducer(SMALL, criterion="indiscernibility"), "4 attributes"),
        (lambda: sr.Reducer(SMALL.replace({1: None}).astype(object)), "missing"),
        (lambda: sr.Reducer(sr.discretize(instance("iris"))), "bin numbers"),
        (lambda: sr.Reducer(instance("car-ranked"), criterion="dominance"), "dominance"),
        (lambda: sr.Reducer(instance("iris"), criterion="related-family"), "delta = 0.01"),
    ],
)
def test_every_kind_of_reducer(build, expected):
    page = sr.report(build())
    assert expected in text(body(page))
    assert "Partial" not in page


def test_writes_the_page_but_never_over_a_table(tmp_path):
    source, page = tmp_path / "zoo.csv", tmp_path / "report.html"
    source.write_bytes(original := (INSTANCES / "zoo.csv").read_bytes())
    reducer = sr.Reducer(sr.read_table(source))
    page.write_text("an older report")
    (other := tmp_path / "other.csv").write_bytes(original)
    assert sr.report(reducer, page, title="动物") == page.read_text("utf-8")
    for path, inputs, message in (
        (source, (), "is an input"),
        (other, (), "may be an input"),
        (page, [page], "is an input"),
        (tmp_path / "absent" / "report.html", (), "no folder"),
    ):
        with pytest.raises(sr.InputError, match=message):
            sr.report(reducer, path, inputs=inputs)
    assert source.read_bytes() == original


def test_a_table_named_like_a_page_is_not_overwritten(tmp_path):
    (source := tmp_path / "table.html").write_text(text := "a,d\n0,x\n1,y\n")
    with pytest.raises(sr.InputError, match="is an input"):
        sr.report(sr.Reducer(sr.read_table(source)), source)
    assert source.read_text() == text


def test_bad_input():
    with pytest.raises(sr.InputError, match="takes a Reducer"):
        sr.report(SMALL)
    with pytest.raises(sr.InputError, match="time_limit must be"):
        sr.report(sr.Reducer(SMALL), time_limit="soon")
