import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverred.errors import InputError
from tests.io.tables.samples import read, values
from tests.io.tables.test_layout import ORANGE

ARFF = r"""% a comment
@RELATION demo
@attribute 'wind speed' REAL
@attribute sky { sun, 'light rain', "it's"}  % another
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute big integer
@attribute class{1,0}
@data
1.7, 'light rain', 'a, \'b\'', 2001-04-03, 9007199254740993, 0
?,"it's",50%,?,2,1.0, {0.5}
{0 2.5, 2 'x, y', 5 0}
3,sun,z,2001-04-03,1,1 % the last
"""
KEEL = """@relation demo
@attribute class {p, n}
@attribute a integer [1, 3]
@attribute b real[0.0,1.0]
@attribute c {u, v}
@inputs a, b
@outputs class
@data
p, 1, <null>, u
n, 3, 0.5, v
"""
RSES = """# a comment
TABLE "my table"
ATTRIBUTES 3
 heat numeric 1
 "sore throat" symbolic
 illness symbolic
OBJECTS 3
 38.7, 1, "common cold"
 MISSING\t01 flu % a comment
 36 NULL flu
"""
ISF = """**ATTRIBUTES
+ price: (continuous)
- seller: (nominal)
+ grade: [low, medium, high]
+ state: [poor, good]
+ colour: [red, blue]
decision: state

**PREFERENCES
price: cost
grade: gain
state: gain
colour: none

**EXAMPLES
9.5\tkim high good red\t
?, lee, low, poor, blue
*END
"""
RSESLIB = r"""\beginheader
# a comment
missing_value NA, gap
grown decision, nominal {"no", "yes"}
height num
owner text
pot Numeric, skip
soil c, nominal
\endheader
"""
LERS = """! a comment
< x d a a >
[ pot grown
  height range ]
1 no 1.5 1..2! another
2 yes
  * -
3 no ? 2..3
"""


def test_arff():
    table = read(ARFF)
    assert values(table) == {
        "wind speed": [1.7, None, 2.5, 3],
        "sky": ["light rain", "it's", "sun", "sun"],
        "note": ["a, 'b'", "50%", "x, y", "z"],
        "day": ["2001-04-03", None, None, "2001-04-03"],
        "big": [2**53 + 1, 2, 0, 1],
        "class": ["0", "1", "0", "1"],
    }
    assert not table.frame["sky"].cat.ordered


def test_arff_keeps_a_quoted_question_mark_apart_from_a_gap():
    head = "@attribute a {'?', '', u}\n@attribute b string\n@attribute d {x,y}\n@data\n"
    table = read(head + """'?',"?",x\n?,?,y\n'',u,x\n{0 '?', 1 '', 2 y}\n""")
    assert values(table) == {"a": ["?", None, "", "?"], "b": ["?", None, "u", ""], "d": ["x", "y", "x", "y"]}
    assert values(read(head + "'?',?,x\n", like=table)) == {"a": ["?"], "b": [None], "d": ["x"]}


@pytest.mark.parametrize(
    "row",
    [
        "2,y % it's, too",
        "2,y%c",
        "2,y%c, d",
        "2,'y'%c",
        "2 y % a, b",
        "2,y,{3} % c",
        "{0 2, 1 y} % {c}",
        "{0 2,1 y},{3}%c",
    ],
)
def test_arff_allows_a_comment_after_data(row):
    table = read(f"@attribute a real % c\n@attribute d {{x,y}} % {{c}}\n@data % c\n1,x\n{row}\n")
    assert values(table) == {"a": [1, 2], "d": ["x", "y"]}


def test_rses_and_jmaf_ignore_letter_case():
    assert values(read(RSES.lower())) == values(read(RSES))
    mixed = read(ISF.replace("price: cost", "PRICE: Cost").replace(": state", ": State").replace("m high", "m HIGH"))
    assert (values(mixed), mixed.preferences, mixed.decision) == (values(read(ISF)), read(ISF).preferences, ("state",))


@pytest.mark.parametrize(
    "rows", ["no, 1.5, kim, 1, 01.\nyes,NA,lee,2,gap.\n", "no 1.5 kim 1 01\n# c\nyes\tNA lee 2 gap\n"]
)
def test_rseslib(rows):
    table = read(RSESLIB + rows)
    assert values(table) == {"grown": ["no", "yes"], "height": [1.5, None], "soil": ["01", None]}
    assert (table.decision, list(table.set_aside)) == (("grown",), ["owner", "pot"])


def test_lers():
    table = read(LERS)
    assert values(table) == {"grown": ["no", "yes", "no"], "height": [1.5, None, None], "range": ["1..2", None, "2..3"]}
    assert (table.decision, list(table.set_aside)) == (("grown",), ["pot"])
    assert read("[ class b c ]\nu v x\nv v y\n").decision == ("c",)


def test_libsvm():
    table = read("# a comment\n-1\n+1 1:0.5 3:2 # another\r\n-1 2:1\n")
    assert values(table) == {"a1": [0, 0.5, 0], "a2": [0, 0, 1], "a3": [0, 2, 0], "class": [-1, 1, -1]}
    assert values(read("1 1:4\n", like=table)) == {"a1": [4], "a2": [0], "a3": [0], "class": [1]}
    assert list(read("1 qid:4 0:5\n2 qid:4 1:6\n").frame) == ["a0", "a1", "class"]


def test_keel_declares_the_roles():
    table = read(KEEL)
    assert values(table) == {"class": ["p", "n"], "a": [1, 3], "b": [None, 0.5]}
    assert table.decision == ("class",)
    assert read(KEEL, decision="c").decision == ("c",)


def test_rses():
    assert values(read(RSES)) == {
        "heat": [38.7, None, 36],
        "sore throat": ["1", "01", None],
        "illness": ["common cold", "flu", "flu"],
    }


def test_isf_declares_orders_and_preferences():
    table = read(ISF)
    assert list(table.frame) == ["price", "grade", "state", "colour"]
    assert table.decision == ("state",)
    assert table.preferences == {"price": "cost", "grade": "gain", "state": "gain", "colour": "none"}
    assert table.frame["grade"].cat.ordered
    assert list(table.frame["grade"].cat.categories) == ["low", "medium", "high"]
    assert read("1,medium,good,red", like=table).frame["grade"].dtype == table.frame["grade"].dtype
    with pytest.raises(InputError, match="'top' is not among the declared values"):
        read("1,top,good,red", like=table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF.replace("3,sun", "3,snow"), "line 13: 'snow' is not among the declared values of 'sky'"),
        (ARFF.replace("1.7", "calm"), "line 10: 'calm' is not a number"),
        (ARFF.replace("5 0}", "6 0}"), "line 12: index 6"),
        (ARFF.replace("3,sun", "3,'sun"), "line 13 has a quote"),
        (ARFF.replace("z,", ""), "line 13 has 5 values where 6"),
        (ARFF.replace("string", "relational"), "line 5: expected numeric"),
        (ARFF.split("@data")[0], "no @data"),
        (KEEL.replace("outputs class", "outputs klass"), "line 7.*did you mean 'class'"),
        (RSES.replace("OBJECTS 3", "OBJECTS 4"), "line 7 declares 4 objects, but 3 follow"),
        (RSES.replace("ATTRIBUTES 3", "ATTRIBUTES 4"), "line 7: expected an attribute"),
        (ISF.replace("price: cost", "price: cheap"), "line 10: expected name: gain"),
        (RSESLIB.replace("height num", "height real"), "line 5: expected a name"),
        (RSESLIB.replace("endheader", "")[:-2], "has no .endheader"),
        (LERS.replace("no 1.5", "no"), "line 5 has 3 values where 4"),
        (LERS.replace("x d", "d"), "4 names for 3 letters"),
        ("1 1:2 2:3\n0 2:1 1:1\n", "not a readable LIBSVM file"),
        (ISF.replace("+ colour", "+ grade"), "line 6 declares 'grade' again"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


CSV = 'Title\n\nid;a;b;d\nx1;1,5;"u; v";yes\nx2;?;w;no\nx3;2;01;no\n'
SAMPLES = {"arff": ARFF, "keel": KEEL, "rses": RSES, "isf": ISF, "csv": CSV, "lers": LERS, "orange": ORANGE}
SAMPLES |= {
    "rseslib": RSESLIB + "no,1,kim,1,u\n",
    "libsvm": "1 1:0.5 3:2\n0 2:1\n",
    "rosetta": "a d\nInteger String\n1 x\n",
}
PIECES = [*"\n\r\t ,;'\"{}[]()%#?@*:+-.0\\\0é²", "1e999", "9" * 30, "NA", "@data", "**END"]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(["", *PIECES])), max_size=5)


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@settings(derandomize=True, deadline=None, max_examples=200)
@given(edits=EDITS)
def test_mangled_text_gives_a_table_or_a_one_line_error(text, edits):
    for position, length, piece in edits:
        position %= len(text) + 1
        text = text[:position] + piece + text[position + length :]
    try:
        table = read(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert table.summary.startswith(f"{len(table.frame)} row")
        assert table.frame.index.is_unique
