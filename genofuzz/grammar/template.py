"""Genotype templates (Hüllermeier, Renners and Grauel's Grammar 4.1), compiled to kinds and slots."""

from dataclasses import dataclass, field

from genofuzz.errors import Source
from genofuzz.genotype.kinds import COMPARISONS, SCOPES, Constraint, Kind, Slot
from genofuzz.genotype.space import MAX_SIZE
from genofuzz.genotype.variable import Variable
from genofuzz.grammar.statements import TYPES, Statement, read_statements
from genofuzz.grammar.syntax import Parameters


@dataclass
class _Places:
    """A node's conjunctions so far."""

    fixed: list[Slot] = field(default_factory=list)
    free: list[Kind] = field(default_factory=list)
    free_at: int = 0


def compile_template(source: Source, parameters: Parameters) -> tuple[list[Kind], Slot, list[Constraint]]:
    statements = read_statements(source, parameters)
    if not statements["node"]:
        raise source.error(0, 'The grammar has no node. Start with one, such as node("Root", 0, 0, empty).')
    variables: dict[str, Variable] = {}
    for statement in statements["var"]:
        name = statement.new_name(0, variables)
        variables[name] = _variable(name, statement)
    kinds: dict[str, Kind] = {}
    for statement in statements["node"]:
        label = statement.new_name(0, kinds)
        own = [variables[name] for name in _names(statement, 3, variables, "var")]
        kinds[label] = Kind(label, own, offset=statement.arguments[0].offset)
    places = {label: _Places() for label in kinds}
    for statement in statements["conjunction"]:
        _conjoin(statement, kinds, places)
    constraints = [_constraint(statement, kinds) for statement in statements["constraint"]]
    for statement, kind in zip(statements["node"], kinds.values(), strict=True):
        _give_slots(statement, kind, places[kind.label], constraints)
    return list(kinds.values()), Slot([next(iter(kinds.values()))]), constraints


def _names(statement: Statement, at: int, known: dict[str, Kind] | dict[str, Variable], what: str) -> list[str]:
    names: dict[str, None] = {}
    for item in statement.items(at):
        if (name := statement.among(item, known, what)) in names:
            raise statement.error(item, f"'{name}' is listed twice. Remove one.")
        names[name] = None
    return list(names)


def _variable(name: str, statement: Statement) -> Variable:
    type, untouchable = statement.keyword_among(-2, TYPES, "type"), statement.flag(-1)
    if len(statement.arguments) == 5:
        return statement.ranged(name, 1, type, untouchable)
    if type != "choice":
        raise statement.error(-2, f'A list of options needs the type "choice". For "{type}", give a min and a max.')
    options: dict[object, None] = {}
    for item in statement.items(1):
        option = item.value if isinstance(item.value, int | float) else statement.name(item)
        if option in options:
            raise statement.error(item, f"{option!r} is listed twice. Remove one.")
        options[option] = None
    if not options:
        raise statement.error(1, "List at least one option.")
    return Variable(name, "choice", 0, len(options) - 1, tuple(options), untouchable)


def _conjoin(statement: Statement, kinds: dict[str, Kind], places: dict[str, _Places]) -> None:
    parents, children = (_names(statement, at, kinds, "node") for at in (0, 1))
    if not parents or not children:
        raise statement.error(1 if parents else 0, "Name at least one node here.")
    for parent in parents:
        known = places[parent]
        if statement.flag(2):
            known.fixed.append(Slot(kinds[child] for child in children))
            continue
        known.free_at = known.free_at if known.free else len(known.fixed)
        for child in children:
            if kinds[child] in known.free:
                raise statement.error(1, f"'{child}' is already a free child of '{parent}'. Remove the repeat.")
            known.free.append(kinds[child])


def _constraint(statement: Statement, kinds: dict[str, Kind]) -> Constraint:
    kind = kinds[statement.among(0, kinds, "node")]
    position = kind.positions[statement.among(1, kind.positions, f"variable of '{kind.label}' called")]
    if (condition := statement.name(2)) not in COMPARISONS:
        raise statement.error(2, f"There is no condition '{condition}'. Choose from: {' '.join(COMPARISONS)}")
    scope = statement.name(3)
    scope = scope if scope in kinds else statement.keyword_among(3, (*SCOPES, *kinds), "scope or node")
    return Constraint(kind, position, condition, scope, statement.offset)


def _give_slots(statement: Statement, kind: Kind, places: _Places, constraints: list[Constraint]) -> None:
    low, high, fixed, label = statement.whole(1), statement.whole(2), len(places.fixed), kind.label
    if not 0 <= low <= high <= MAX_SIZE:
        raise statement.error(1, f"The child counts must rise, from 0 or more to {MAX_SIZE:,} at most.")
    if fixed > high:
        raise statement.error(2, f"'{label}' has {fixed} predetermined children, but takes at most {high}. Raise that.")
    if low > fixed and not places.free:
        raise statement.error(
            1,
            f"'{label}' needs {low} children, but its conjunctions give only {fixed}. "
            f'Lower the count, or add conjunction("{label}", "Child", FALSE).',
        )
    slots = places.fixed
    if places.free and high > fixed:
        # Counts that no distinct values could fill never occur.
        capacity = sum(
            min([high, *(c.capacity for c in constraints if c.kind is child and c.scope in (*SCOPES, label))])
            for child in places.free
        )
        least = max(low - fixed, 0)
        slots.insert(places.free_at, Slot(places.free, least, max(least, int(min(high - fixed, capacity)))))
        kind.free = places.free_at
    kind.slots = tuple(slots)
