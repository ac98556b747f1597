import pytest
from lark import Lark

import genofuzz as gf
from genofuzz.grammar import syntax

# Template 4.1 of Hüllermeier, Renners and Grauel (2004), which spells two labels in two ways.
AS_PRINTED = """
node ("TS-FM", 2, 2, empty) node ("Reference-Part", 1, 1, empty) node ("LinVar-Selector", 0, 0, "LinVarIndex")
node ("Value-Part", 1, 1, empty) node ("LinVar", 6, 11, "Order") node ("Knot", 0, 0, ("KnotPos", "Coefficient"))
var ("LinVarIndex", 0, 0, "integer", FALSE) var ("Order", 2, 3, "integer", FALSE)
var ("KnotPos", 0.0, 1.0, "real", FALSE) var ("Coefficient", -100.0, 100.0, "real", FALSE)
conjunction ("TS-FM", "Reference-Part", TRUE) conjunction ("ReferencePart", "LinVar-Selector", TRUE)
conjunction ("TS-FM", "ValuePart", TRUE) conjunction ("ValuePart", "LinVar", FALSE)
conjunction ("LinVar", "Knot", FALSE) constraint ("Knot", "KnotPos", ">", "sibling")
"""
LIST = 'node("A", 5, 5, empty) node("B", 0, 0, "V") conjunction("A", "B", FALSE) var("V", 0, 2, "integer", FALSE)\n'


def test_the_papers_template():
    with pytest.raises(gf.LocatedError, match="Did you mean 'Reference-Part'") as caught:
        gf.parse_grammar(AS_PRINTED)
    assert (caught.value.line, caught.value.column) == (6, 60)
    schema = gf.parse_grammar(AS_PRINTED.replace("ReferencePart", "Reference-Part").replace("ValuePart", "Value-Part"))
    knots = [[knot["KnotPos"] for knot in tree.find("Knot")] for tree in schema.sample(60, seed=0)]
    assert {len(positions) for positions in knots} == set(range(6, 12))
    assert all(positions == sorted(positions) for positions in knots)


def test_free_children_stand_where_the_first_is_declared():
    schema = gf.parse_grammar("""
        NODE("R", 4, 4, EMPTY)  # any letter case
        Conjunction("R", "A", true) conjunction("R", "B", False)
        conjunction("R", "D", TRUE) conjunction("R", "C", FALSE)
        node("A", 0, 0, empty) node("B", 0, 0, empty) node("C", 0, 0, empty) node("D", 0, 0, empty)""")
    orders = {"".join(child.label for child in tree.children) for tree in schema.sample(9, seed=0)}
    assert orders == {"ABBD", "ABCD", "ACBD", "ACCD"}
    assert schema.summary() == {"least_depth": 2, "least_size": 5, "recursive": [], "trees": 4}
    assert (schema.counts("R", "A"), schema.counts("R", "B")) == ((1, 1), (0, 2))


def test_parameters_and_arithmetic():
    text = 'node("A", 0, 0, "V") var("V", -$n, 2 * ($n + 1) - 1, "choice", FALSE) param("n", 1)'
    assert gf.parse_grammar(text).variable("A", "V").high == 3
    variable = gf.parse_grammar(text, params={"n": 4, "inputs": 3}).variable("A", "V")
    assert (variable.low, variable.high) == (-4, 9)
    with pytest.raises(gf.GenofuzzError, match=r"no parameter 'nn'\. Did you mean 'n'"):
        gf.parse_grammar(text, params={"nn": 4})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('constraint("B", "V", "!=", "sibling")', "5 'B' nodes need distinct values, but V has only 3"),
        ('constraint("B", "V", ">", "A")', "can never hold"),
        ('constraint("B", "V", "<", "all")', "can never hold"),
        ('constraint("B", "V", "=>", "all")', "no condition '=>'"),
        ('constraint("B", "V", ">=", "siblings")', "Did you mean 'sibling'"),
        ('constraint("B", "v", ">=", "all")', "Did you mean 'V'"),
        ('node("B", 0, 0, empty)', "already defined"),
        ('node("C", 1, 1, empty) conjunction("C", "C", TRUE)', "'C' can never finish"),
        ('node("C", 2, 2, empty) conjunction("C", "B", TRUE)', "needs 2 children"),
        ('node("C", 0, 0, empty) conjunction("C", "B", TRUE)', "takes at most 0"),
        ('node("C", 3, 1, empty)', "must rise"),
        ('node("C", 0, 0)', "has 3 arguments"),
        ("node(C, 0, 0, empty)", 'in quotes: "C"'),
        ("node(“C”, 0, 0, empty)", "curly quote"),
        ('node("C, 0, 0, empty)', "never closed"),
        ('node("C", 0, 0, empty', "ends too early"),
        ('node("C" 0, 0, empty)', "Expected .*','"),
        ('nod("C", 0, 0, empty)', "Did you mean 'node'"),
        ('var("W", 2, 1, "real", FALSE)', "above the maximum"),
        ('var("W", 0.5, 1, "integer", FALSE)', "whole number"),
        ('var("W", 0, 1, "log", FALSE)', "above 0"),
        ('var("W", 0, 1e999, "real", FALSE)', "too large"),
        ('var("W", 0, $top, "real", FALSE)', "--param top=N"),
        ('var("W", 0, 1, "reel", FALSE)', "Did you mean 'real'"),
        ('var("W", (1, 1), "choice", FALSE)', "listed twice"),
        ('var("W", 0, 1, "real", "no")', "TRUE or FALSE"),
    ],
)
def test_mistakes_are_located(line, message):
    with pytest.raises(gf.LocatedError, match=message) as caught:
        gf.parse_grammar(LIST + line)
    assert caught.value.line == 2 and line in str(caught.value)


def test_constraints_that_oppose_each_other_are_refused():
    opposed = 'constraint("B", "V", "==", "all") constraint("B", "V", ">", "level")'
    with pytest.raises(gf.LocatedError, match="No tree was found"):
        gf.parse_grammar(LIST.replace("0, 2", "0, 9") + opposed)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('node("C", 0, 0, empty)', ":2:6: 'C' is never reached"),
        ('node("C", 0, 0, empty) conjunction("B", "C", FALSE)', ":2:6: 'C' is never reached"),
        ('constraint("B", "V", ">=", "B")', "'B' is never above 'B'"),
    ],
)
def test_what_has_no_effect_is_a_warning(line, message):
    with pytest.warns(gf.GenofuzzWarning, match=message):
        assert gf.parse_grammar(LIST + line).sample()[0].size == 6


def test_files_as_windows_saves_them(tmp_path):
    path = tmp_path / "list.gt"
    path.write_bytes(("# é\n" + LIST).replace("\n", "\r\n").encode("utf-8-sig"))
    assert gf.load_grammar(path).sample(3, seed=0) == gf.parse_grammar(LIST).sample(3, seed=0)
    path.write_bytes(LIST.encode("utf-16"))
    with pytest.raises(gf.GenofuzzError, match="not UTF-8"):
        gf.load_grammar(path)


@pytest.mark.parametrize(("name", "starts"), [("template", ["template", "bounds"]), ("tree_text", []), ("bnf", [])])
def test_the_lark_grammars_have_no_conflicts(name, starts):
    text = syntax.parser(name, *starts).source_grammar
    assert Lark(text, parser="lalr", start=starts or "start", strict=True).rules
