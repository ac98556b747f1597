import itertools
import pickle
import random
import warnings

import pytest

import genofuzz as gf


def language(text, **options):
    return {tree.text for tree in gf.parse_grammar(text, **options).sample(80, seed=0)}


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("<a>::=x|y", {"x", "y"}),
        ("# title\n\n  <1-a> ::= x |\n   y\n | z || # note\n", {"x", "y", "z"}),
        ("<a> ::= \"\" | '' | x", {"", "x"}),
        ('<a> ::= "a" "b"  c', {"a b  c"}),
        ("<a> ::= (x*)+[?]{y} < z >= <<b>\n<b> ::= 1", {"(x*)+[?]{y} < z >= <1"}),
        ("<a> ::= x  \n    y\n  # note\n  z", {"x\ny\nz"}),
        ("""<a> ::= "|#<b>'" | '"::='""", {"|#<b>'", '"::='}),
        (r"""<a> ::= "\" | a\nb\t\\n | \'\" | "\d\b\x41é" """, {"\\", "a\nb\t\\n", "'\"", r"\d\b\x41é"}),
        ("<a> ::= GE_RANGE:3 | x", {"0", "1", "2", "x"}),
        ("<a> ::= x<log(y) | 1 < log(<b>) | <b><log(<b>)\n<b> ::= 2", {"x<log(y)", "1 < log(2)", "2<log(2)"}),
        ("<a> ::= {:x:} 100%s", {"{:x:} 100%s"}),
        ("<a> ::= <integer( -1 , 1 )><real>\n<real> ::= r", {"-1r", "0r", "1r"}),
        ("\ufeff<a> ::= x\r\n | y\r\n", {"x", "y"}),
    ],
)
def test_the_dialect(text, sentences):
    assert language(text) == sentences
    assert {gf.parse_grammar(text).parse(sentence).text for sentence in sentences} == sentences


def test_a_repeated_alternative_is_a_weight():
    trees = gf.parse_grammar("<a> ::= x | x | y | x").sample(2000, seed=0)
    assert sum(tree.text == "x" for tree in trees) == pytest.approx(1500, abs=80)
    assert {tree.text: tree.choice for tree in trees} == {"x": 0, "y": 2}


def test_parameters():
    assert language("<a> ::= GE_RANGE:dataset_n_vars", params={"inputs": 2}) == {"0", "1"}
    assert language("<a> ::= <integer(1, $n - 1)>", params={"n": 3}) == {"1", "2"}


def test_nodes_of_a_sentence():
    schema = gf.parse_grammar("<e> ::= <e>+<e> | x | <real(-5, 5)>")
    tree = schema.parse("x+-1.5")
    assert (tree.label, tree.choice, tree.size, tree.depth) == ("e", 0, 4, 3)
    assert [leaf["value"] for leaf in tree.find("real")] == [-1.5]
    assert schema.node("e", schema.node("e", choice=1), schema.node("e", schema.node("real", value=-1.5))) == tree


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<b> ::= <expr>", "<expr> is not defined. Did you mean 'exp'"),
        ("<exp> ::= y", "already defined"),
        ("<b> ::= x <c> ::= y", "is not defined|starts its line"),
        ("<my rule> ::= y", "starts its line"),
        ("<b> ::= it's", "never closed"),
        ("<b> ::= |", "no alternative"),
        ("<b> ::= GE_RANGE:n", "--param n=N"),
        ("<b> ::= GE_RANGE:999999999", "from 1 to 100,000"),
        ("<b> ::= <int(0, 9)>", "Did you mean 'integer'"),
        ("<b> ::= <real(1)>", "two bounds"),
        ("<b> ::= <real(1, 2>", "two bounds"),
        ("<b> ::= <real(2, 1)>", "above the maximum"),
        ("<b> ::= <integer(0, 1.5)>", "whole number"),
        ("<b> ::= x<b>", "<b> can never finish"),
    ],
)
def test_mistakes_are_located(line, message):
    with pytest.raises(gf.LocatedError, match=message) as caught:
        gf.parse_grammar(f"<exp> ::= x\n{line}")
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("sentence", "column", "message"),
    [("(x+y)", 4, "cannot make this"), ("(x+x", 5, "ends too early"), ("sim(x)", 3, r"'n\('"), ("7.5", 2, "Expected")],
)
def test_a_sentence_outside_the_language_is_located(sentence, column, message):
    with pytest.raises(gf.LocatedError, match=message) as caught:
        gf.parse_grammar("<e> ::= (<e>+<e>) | sin(<e>) | x | <integer(0, 9)>").parse(sentence)
    assert caught.value.column == column


def test_pybnf_indents_and_parses_back(tmp_path):
    path = tmp_path / "code.pybnf"
    path.write_text(
        "<p> ::= def f(x):{:<code>{::}return x:}\n<code> ::= <s> | <s>{::}<code>\n"
        "<s> ::= x += 1 | if x:{:<code>:} | if x:{:<code>:}else:{:<code>:}"
    )
    schema = gf.load_grammar(path)
    for tree in schema.sample(40, seed=0):
        compile(tree.text, "sample", "exec")
        assert schema.parse(tree.text).text == tree.text
    assert language("<p> ::= a{:b{::}{::}c:}d", notation="pybnf") == {"a\n  b\n  c\nd"}


@pytest.mark.parametrize("body", [r'if x:\n"    "y', r"if x:{:y\nz:}", "def f():{:\n  y\n  return 1\n:}"])
def test_pybnf_with_line_breaks_of_its_own_parses_back(body):
    schema = gf.parse_grammar(f"<a> ::= {body}", notation="pybnf")
    assert schema.parse(schema.sample()[0].text) == schema.sample()[0]


def smallest_sizes(rules, longest):
    """Each short sentence's least number of nodes, by brute force."""
    sizes, changed = {name: {letter: 0} if name.islower() else {} for name in "ABCxy" for letter in [name]}, True
    while changed:
        changed = False
        for name, alternatives in rules.items():
            for symbols in alternatives:
                for parts in itertools.product(*(list(sizes[symbol].items()) for symbol in symbols)):
                    text, size = "".join(part for part, _ in parts), 1 + sum(size for _, size in parts)
                    if len(text) <= longest and size < sizes[name].get(text, 999):
                        sizes[name][text], changed = size, True
    return sizes["A"]


@pytest.mark.parametrize("seed", range(60))
def test_parse_finds_a_smallest_tree_of_any_grammar(seed):
    rng = random.Random(seed)
    rules = {
        name: [rng.choices("ABCxy", k=rng.randint(0, 3)) for _ in range(2)] + [rng.choice(["", "x", "y"])]
        for name in "ABC"
    }
    spelt = {"A": "<A>", "B": "<B>", "C": "<C>", "x": "x", "y": "y"}
    lines = [f"<{n}> ::= " + " | ".join("".join(map(spelt.get, a)) or "''" for a in rules[n]) for n in rules]
    with warnings.catch_warnings(action="ignore"):
        schema = gf.parse_grammar("\n".join(lines))
    sizes = smallest_sizes(rules, 3)
    for sentence in ("".join(letters) for n in range(4) for letters in itertools.product("xy", repeat=n)):
        if sentence in sizes:
            tree = schema.parse(sentence)
            assert (tree.text, tree.size) == (sentence, sizes[sentence])
        else:
            with pytest.raises(gf.LocatedError):
                schema.parse(sentence)


def test_outside_grammars_load_sample_and_parse_back(shared):
    paths = sorted((shared / "outside-grammars").glob("*.bnf"))
    assert len(paths) == 16
    for schema in map(gf.load_grammar, paths):
        for tree in schema.sample(15, seed=0):
            assert schema.parse(tree.text).text == tree.text


def test_a_grammar_that_explodes_is_refused():
    rules = [f"<r{i}> ::= <r{i + 1}><r{i + 1}>" for i in range(2000)]
    with pytest.raises(gf.LocatedError, match="at most 1,000,000 nodes"):
        gf.parse_grammar("\n".join([*rules, "<r2000> ::= x"]))


@pytest.mark.parametrize(
    "text",
    [
        "<a> ::= only",
        "<a> ::= <a>x | x",
        "<a> ::= <b> | x\n<b> ::= <c>\n<c> ::= <a>",
        "<a> ::= <a><a><a><a><a><a><a><a> | <a><a> | x",
        "\n".join([*(f"<r{i}> ::= <r{i + 1}>" for i in range(2000)), "<r2000> ::= x | y"]),
    ],
    ids=["one sentence", "left recursion", "unit cycle", "bushy", "long chain"],
)
def test_awkward_grammars_evolve(text):
    schema = gf.parse_grammar(text)
    result = gf.evolve(schema, lambda tree: len(tree.text), population=10, generations=3, seed=0)
    assert schema.parse(result.best.text).text == result.best.text


def test_a_depth_limit_below_the_least_depth():
    with pytest.raises(gf.GenofuzzError, match="shallowest tree has depth 2"):
        gf.evolve(gf.parse_grammar("<a> ::= <b>\n<b> ::= x"), lambda tree: 0, max_depth=1)


def test_a_long_list_that_its_own_separator_follows():
    schema = gf.parse_grammar("<s> ::= <l>,end\n<l> ::= <i> | <i>,<l>\n<i> ::= a | b")
    assert schema.parse("a," * 5000 + "end").size == 10001


@pytest.mark.parametrize("rule", ["<i>,<l>", "<l>,<i>"])
def test_a_list_5000_deep(rule, tmp_path):
    schema, sentence = gf.parse_grammar(f"<l> ::= <i> | {rule}\n<i> ::= a | b"), ",".join("ab" * 2500)
    tree = schema.parse(sentence)
    assert (tree.text, tree.depth, len(tree.find("i"))) == (sentence, 5001, 5000)
    assert pickle.loads(pickle.dumps(tree)) == tree and "more nodes" in tree.draw()
    gf.evolve(
        schema, lambda t: -t.size, initial=[tree], max_size=10000, population=6, generations=2, seed=0, out=tmp_path
    )
    assert gf.load_run(tmp_path).best.size == tree.size
