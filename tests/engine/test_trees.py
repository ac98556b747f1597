import copy
import pickle
import xml.dom.minidom

import pytest

import genofuzz as gf

TEMPLATE = """
node("Net", 1, 3, "Name")  node("Layer", 0, 0, ("Units", "Rate"))  conjunction("Net", "Layer", FALSE)
var("Name", ('<b>"x"', "plain"), "choice", FALSE)
var("Units", (16, 32), "choice", FALSE)  var("Rate", 0, 1, "real", FALSE)
constraint("Layer", "Units", ">=", "sibling")
"""


@pytest.fixture
def schema():
    return gf.parse_grammar(TEMPLATE)


@pytest.fixture
def tree(schema):
    layers = [schema.node("Layer", Units=units, Rate=0.5) for units in (16, 32)]
    return schema.node("Net", *layers, Name='<b>"x"')


def test_a_tree_built_by_hand(schema, tree):
    assert tree.text == r'Net(Name="<b>\"x\"", Layer(Units=16, Rate=0.5), Layer(Units=32, Rate=0.5))'
    assert (tree.label, tree.size, tree.depth, tree["Name"]) == ("Net", 3, 2, '<b>"x"')
    assert [layer["Units"] for layer in tree.find("Layer")] == [16, 32]
    assert schema.parse(tree.text) == tree == copy.deepcopy(tree) == pickle.loads(pickle.dumps(tree))


def test_trees_are_immutable_and_share_their_parts(tree):
    renamed = tree.replace(Name="plain")
    assert renamed != tree and renamed.children[0] is tree.children[0] and tree["Name"] != "plain"
    with pytest.raises(AttributeError, match="immutable"):
        tree.children = ()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s, t: t["name"], "Did you mean 'Name'"),
        (lambda s, t: t.find("Layers"), "Did you mean 'Layer'"),
        (lambda s, t: t.children[0].replace(Rate=2), "Rate must be a number from 0.0 to 1.0, not 2"),
        (lambda s, t: t.children[0].replace(Units=17), "one of 16, 32"),
        (lambda s, t: s.node("Layer", Units=16), "needs a value for Rate"),
        (lambda s, t: s.validate(t.replace(children=[])), "takes 1 to 3 children, not 0"),
        (lambda s, t: s.validate(t.replace(children=[t])), "must be 'Layer', not 'Net'"),
        (lambda s, t: s.validate(t.children[0]), "The root must be 'Net'"),
        (lambda s, t: s.validate(t.replace(children=t.children[::-1])), "the values are 32, 16"),
        (lambda s, t: s.parse('Net(Name="plain",\n Layer(Units=16, Rate=9))'), ":2:2: Rate must be"),
        (lambda s, t: s.require({"Layer": ("Size",)}, by="mine"), "does not suit mine"),
    ],
)
def test_mistakes_are_named(schema, tree, mistake, message):
    with pytest.raises(gf.GenofuzzError, match=message):
        mistake(schema, tree)


def test_repair_restores_an_order(schema, tree):
    assert schema.repair(tree.replace(children=tree.children[::-1])) == tree


def test_a_tree_of_an_edited_grammar_is_judged_by_its_content(tree):
    gf.parse_grammar(TEMPLATE.replace("(16, 32)", "(8, 16, 32)")).validate(tree)
    with pytest.raises(gf.GenofuzzError, match="Units must be one of 16, 64"):
        gf.parse_grammar(TEMPLATE.replace("(16, 32)", "(16, 64)")).validate(tree)


def test_drawings_keep_text_as_text(tree):
    assert tree.draw().splitlines()[1:] == ["├─ Layer Units=16 Rate=0.5", "└─ Layer Units=32 Rate=0.5"]
    texts = xml.dom.minidom.parseString(tree._repr_html_()).getElementsByTagName("text")
    assert [len(texts), texts[0].firstChild.data] == [3, "Net Name='<b>\"x\"'"]


def test_typed_leaves_can_be_set_together():
    tree = gf.parse_grammar("<e> ::= (<e>+<e>) | x | <real(0, 9)>").parse("(1.5+(x+2.5))")
    assert tree.with_numbers([leaf["value"] * 2 for leaf in tree.numbers()]).text == "(3.0+(x+5.0))"
