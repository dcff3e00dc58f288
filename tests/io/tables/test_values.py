import pytest

from solverred.errors import InputError
from tests.io.tables.samples import read, remedies, values, with_first_column


def column(cells, **options):
    return read(with_first_column(cells).replace(",", ";").replace("·", ","), **options)


@pytest.mark.parametrize(
    ("cells", "expected", "dtype"),
    [
        ("1 1.0 1e0 +2", [1, 1, 1, 2], "int64"),
        ("1 ? NA 2", [1, None, None, 2], "Int64"),
        ("0.1 .10 n/a −2.5", [0.1, 0.1, None, -2.5], "float64"),
        ("9007199254740993 9007199254740992.0 ?", [2**53 + 1, 2**53, None], "Int64"),
        ("9007199254740993 9007199254740992 0.5", ["9007199254740993", "9007199254740992", "0.5"], "category"),
        (f"{10**30 + 1} {10**30} {10**30}.0", [str(10**30 + 1), str(10**30), str(10**30)], "category"),
        ("6.02e23 1.5", [6.02e23, 1.5], "float64"),
        ("01 1 001 NA", ["01", "1", "001", None], "category"),
        ("NA None EU ?", ["NA", "None", "EU", None], "category"),
        ("True False True", ["True", "False", "True"], "category"),
        ("2 3 5more 4 5more", ["2", "3", "5more", "4", "5more"], "category"),
        ("1·5 1.234·5", [1.5, 1234.5], "float64"),
        ("1.5 1·234.5", [1.5, 1234.5], "float64"),
        ("1.250 2.500", [1.25, 2.5], "float64"),
        ("caf\u00e9 cafe\u0301", ["café", "café"], "category"),
    ],
)
def test_types_and_values(cells, expected, dtype, parser):
    table = column(cells.split())
    assert (values(table)["a"], str(table.frame["a"].dtype)) == (expected, dtype)


def test_a_late_long_integer_among_measurements_is_not_rounded(parser):
    cells = [f"{row}.5" for row in range(2100)] + ["9007199254740993", "9007199254740992"]
    assert values(column(cells))["a"][-2:] == cells[-2:]


def test_a_late_code_among_integers_is_not_merged(parser):
    cells = [str(row // 2) for row in range(2100)]
    assert values(column(cells))["a"][-2:] == [1049, 1049]
    assert values(column([*cells, "0", "007"]))["a"][-3:] == ["1049", "0", "007"]


def test_late_codes_among_words_keep_their_zeros(parser):
    assert values(column(["u", "v"] * 20 + ["01", "1"] * 20))["a"][-2:] == ["01", "1"]


def test_a_comma_before_three_digits_is_not_guessed():
    with pytest.raises(InputError, match=r"line 2: '1,250'.*--decimal"):
        column(["1·250", "2·500"])
    assert values(column(["1·250", "2·500"], decimal="comma"))["a"] == [1.25, 2.5]
    assert values(column(["1·250", "2·500"], decimal="point"))["a"] == [1250, 2500]
    assert values(read("a;b;d\n1,250;0,5;x\n2,500;1;y\n"))["a"] == [1.25, 2.5]
    with pytest.raises(InputError, match="line 3: '2,5'"):
        column(["1.5", "2·5"])


def test_many_ambiguous_numbers_do_not_settle_the_decimal_mark(parser):
    with pytest.raises(InputError, match="may have a decimal mark or a thousands mark"):
        read("a;b;d\n" + "".join(f"1.{row}5;2,{row}5;x\n" for row in range(10, 40)))


def test_what_settles_a_stray_word(parser):
    cells = ["1.5", "2.5", "unknown", "1.5"]
    with pytest.raises(InputError, match="line 4: 'unknown'"):
        column(cells)
    assert values(column(cells, nominal="a"))["a"] == cells
    assert values(column(cells, missing_values="unknown"))["a"] == [1.5, 2.5, None, 1.5]
    assert list(column(cells, ignore="a").frame) == ["b", "d"]


def test_a_number_can_stand_for_missing(parser):
    assert values(column(["1.5", "-999", "2.5"], missing_values=["-999"]))["a"] == [1.5, None, 2.5]


@pytest.mark.parametrize("mark", ["-999", "-9999.0", "999999", "2147483647", "-3.4028235e38", "-9223372036854775808"])
def test_a_mark_for_a_missing_number_is_not_taken_for_one(mark, parser):
    cells = ["1", "4", mark, "2", "?"]
    with pytest.raises(InputError, match=r"line 4: .* in column 'a' is far from the rest") as refusal:
        column(cells)
    spelling = remedies(refusal.value)[0][-1].removeprefix("--missing-values=")
    assert values(column(cells, missing_values=spelling))["a"] == [1, 4, None, 2, None]
    assert values(column(cells, numeric="a"))["a"][2] == pytest.approx(float(mark))


@pytest.mark.parametrize("cells", [[0, 2174, 41310, 99999], [1, 2, 3, 123456], [5, 5, 999], [1.5, 2.5, 6.02e23]])
def test_other_large_numbers_are_numbers(cells, parser):
    assert values(column(cells))["a"] == cells


def test_nominal_and_numeric_override_the_type(parser):
    frame = column(["10", "2", "2.0"], nominal=["a"]).frame
    assert list(frame["a"].cat.categories) == [2, 10]
    assert not frame["a"].cat.ordered
    assert "leading zeros in 'a'" in column(["01", "10"]).summary
    assert values(column(["01", "10"], numeric="a"))["a"] == [1, 10]


def test_letter_case():
    cells = ["yes", "Yes", "yes", "no"]
    with pytest.raises(InputError, match=r"line 3: 'Yes' and 'yes' in column 'a'.*--case fold.*--case keep"):
        column(cells)
    assert values(column(cells, case="fold"))["a"] == ["yes", "yes", "yes", "no"]
    assert values(column(cells, case="keep"))["a"] == cells
    with pytest.raises(InputError, match="final period"):
        column([">50K", ">50K", ">50K."])
