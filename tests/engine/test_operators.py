import pickle
import random
import statistics
from collections import Counter

import pytest

import genofuzz as gf
from engine.generated import Template


def listing(low, high, variables, *constraints):
    """A root with `low` to `high` leaves."""
    names = tuple(variables)
    lines = [f'node("List", {low}, {high}, empty) node("Item", 0, 0, {names}) conjunction("List", "Item", FALSE)']
    lines += [f'var("{name}", {rest})' for name, rest in variables.items()]
    return gf.parse_grammar("\n".join(lines + [f'constraint("Item", {rest})' for rest in constraints]))


def values(tree, name):
    return [item[name] for item in tree.find("Item")]


def mutants(schema, count=200):
    operators, rng, tree = gf.Operators(schema), random.Random(0), schema.sample(1, seed=0)[0]
    for _ in range(count):
        parent, tree = tree, operators.mutate(tree, rng)
        yield parent, tree


def exercise(seed):
    template = Template(seed)
    if (schema := template.schema()) is None:
        return False
    rng, small = random.Random(seed), schema.sample(12, seed=seed, max_size=int(schema.root.size) + 60)
    max_size, max_depth = max(tree.size for tree in small), max(tree.depth for tree in small)
    operators = gf.Operators(schema, max_size, max_depth, integer_rate=0.2 if seed % 5 == 0 else None)
    trees = operators.population(6, rng, rng.choice(["ptc2", "ramped"]))
    for step in range(60):
        tree = trees[step % 6]
        size, depth = template.check(tree)
        assert (size, depth) == (tree.size, tree.depth)
        assert size <= max_size and depth <= max_depth
        trees[step % 6] = (
            operators.mutate(tree, rng) if rng.random() < 0.6 else operators.cross(tree, rng.choice(trees), rng)
        )
    assert schema.parse(tree.text) == tree == pickle.loads(pickle.dumps(tree))
    return True


def test_any_chain_of_operators_keeps_trees_of_generated_templates_valid():
    assert sum(map(exercise, range(150))) > 75


@pytest.mark.parametrize("seed", range(8))
def test_evolution_on_generated_templates_never_worsens_and_scores_only_valid_trees(seed):
    template = next(t for t in map(Template, range(100 * seed, 1000)) if t.schema())

    def fitness(tree):
        return abs(template.check(tree)[0] - 20) + len(tree.text) % 7

    result = gf.evolve(template.schema(), fitness, population=16, generations=8, seed=seed, max_size=200)
    scores = [record["score"] for record in result.history]
    assert scores == sorted(scores, reverse=True)


def test_untouchable_values_survive_mutation_and_repair():
    schema = listing(5, 5, {"Id": '0, 1, "real", TRUE', "At": '0, 6, "integer", FALSE'}, '"At", ">", "sibling"')
    pairs = list(mutants(schema))
    assert len({frozenset(values(tree, "Id")) for _, tree in pairs}) == 1
    assert len({tuple(values(tree, "Id")) for _, tree in pairs}) > 5, "restoring the order moves whole nodes"


def test_equal_values_mutate_together():
    schema = listing(4, 4, {"Same": '0, 1, "real", FALSE'}, '"Same", "==", "all"')
    seen = [set(values(tree, "Same")) for _, tree in mutants(schema)]
    assert {len(distinct) for distinct in seen} == {1}
    assert len(set().union(*seen)) > 100


def test_drawing_a_taken_value_exchanges_the_two():
    schema = listing(4, 4, {"Id": '0, 1, "real", TRUE', "Seat": '0, 5, "choice", FALSE'}, '"Seat", "!=", "sibling"')
    moved = []
    for parent, child in mutants(schema, 400):
        before, after = ({item["Id"]: item["Seat"] for item in tree.children} for tree in (parent, child))
        moved.append([(before[key], after[key]) for key in before if before[key] != after[key]])
    exchanges = [changes for changes in moved if len(changes) > 1]
    assert len(exchanges) > 30
    assert all(changes == [changes[0], changes[0][::-1]] for changes in exchanges)


@pytest.mark.parametrize("untouchable", ["TRUE", "FALSE"])
def test_a_permutation_evolves(untouchable):
    schema = listing(12, 12, {"City": f'0, 11, "choice", {untouchable}'}, '"City", "!=", "sibling"')
    result = gf.evolve(schema, lambda t: sum(abs(c - i) for i, c in enumerate(values(t, "City"))), seed=0, target=0)
    assert values(result.best, "City") == list(range(12))


def test_counts_that_a_constraint_rules_out_never_occur():
    schema = listing(1, 500, {"V": '0, 2, "integer", FALSE'}, '"V", "!=", "all"')
    assert {len(tree.children) for tree in schema.sample(60, seed=0)} == {1, 2, 3}


def test_the_tightest_order_is_met():
    schema = listing(300, 300, {"V": '0, 299, "integer", FALSE'}, '"V", "<", "level"')
    assert all(values(tree, "V") == list(range(299, -1, -1)) for _, tree in mutants(schema, 3))


def test_step_sizes_adapt_to_any_scale():
    schema = listing(4, 4, {"X": '-5, 5, "real", FALSE'})

    def ellipsoid(tree):
        return sum(10**i * (x - 1) ** 2 for i, x in enumerate(values(tree, "X")))

    assert gf.evolve(schema, ellipsoid, generations=200, seed=0, target=1e-10).score <= 1e-10


def test_a_log_variable_is_drawn_on_a_log_scale():
    rates = values(listing(1000, 1000, {"R": '1e-6, 1, "log", FALSE'}).sample(1, seed=0)[0], "R")
    assert 5e-4 < statistics.median(rates) < 2e-3


def test_children_inherit_from_both_parents():
    schema = listing(3, 9, {"X": '0, 1, "real", FALSE'})
    operators, rng, both = gf.Operators(schema), random.Random(0), 0
    for seed in range(100):
        first, second = schema.sample(2, seed=seed)
        a, b, child = (set(values(tree, "X")) for tree in (first, second, operators.cross(first, second, rng)))
        assert child <= a | b
        both += bool(child & a and child & b)
    assert both > 80
    kept = [len(set(values(a, "X")) & set(values(b, "X"))) / len(a.children) for a, b in mutants(schema)]
    assert statistics.mean(kept) > 0.7


def test_mutation_adds_deletes_expands_and_shrinks():
    lists = Counter(len(b.children) - len(a.children) for a, b in mutants(listing(0, 9, {"X": '0, 1, "real", FALSE'})))
    assert lists.keys() == {-1, 0, 1}
    pairs = list(mutants(gf.parse_grammar("<e> ::= (<e>+<e>) | -<e> | <real(0, 1)>"), 600))
    assert any(a in b.children for a, b in pairs) and any(b in a.children for a, b in pairs)


@pytest.mark.parametrize("init", ["ptc2", "ramped"])
def test_samples_are_distinct_spread_out_and_within_limits(init):
    schema = gf.parse_grammar("<e> ::= (<e>+<e>) | -<e> | x | y")
    trees = schema.sample(300, seed=0, init=init, max_size=30, max_depth=6)
    assert len({tree.text for tree in trees}) == 300
    assert max(tree.size for tree in trees) <= 30 and max(tree.depth for tree in trees) == 6
    assert len({tree.size for tree in trees}) > 20


def test_limits_hold_when_the_smallest_tree_is_not_the_shallowest():
    schema = gf.parse_grammar("<s> ::= <d><d><d><d><d> | <a>\n<a> ::= <b>\n<b> ::= <d>\n<d> ::= 0 | 1")
    assert {tree.size for tree in schema.sample(20, seed=0, max_depth=2)} == {6}
    assert {tree.size for tree in schema.sample(20, seed=0, max_size=5)} == {4}
    with pytest.raises(gf.GenofuzzError, match="smallest tree within max_depth has 6 nodes"):
        schema.sample(1, max_size=5, max_depth=3)


def test_trees_are_equal_only_when_their_texts_are():
    schema = gf.parse_grammar("<e> ::= (<e>+<e>) | -<e> | [<e>,<e>,<e>] | x<integer(-2, 1)>")
    subtrees = [node for _, tree in mutants(schema, 1500) for node in tree.walk()]
    assert len(set(subtrees)) == len({node.text for node in subtrees}) > 5000
