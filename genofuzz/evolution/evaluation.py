"""From trees to scored individuals, through the cache and the workers."""

import math
import warnings
from collections.abc import Callable, Sequence

from genofuzz.errors import GenofuzzError, GenofuzzWarning
from genofuzz.evolution.scores import Failure, Fitness, FitnessError, Outcome, Score, Scorer
from genofuzz.evolution.selection import Individual
from genofuzz.evolution.settings import Settings, listed
from genofuzz.genotype.node import Node
from genofuzz.genotype.operators import Operators
from genofuzz.genotype.paths import with_steps_of

CACHE_ENTRIES = 30_000
"""At least this many recent scores are remembered, and at most twice as many. Trees and cases count extra."""


class Evaluator:
    def __init__(self, fitness: Fitness, operators: Operators, settings: Settings) -> None:
        self.operators, self.settings = operators, settings
        case_sign = 0 if settings.selection != "lexicase" else -1 if listed(settings.maximize)[0] else 1
        scorer = Scorer(fitness, operators.space, settings.on_error == "worst", case_sign)
        self.score: Callable[[Sequence[Node], Sequence[int]], list[Outcome]] = scorer
        self.close: Callable[[], object] = lambda: None
        if settings.jobs != 1 or settings.executor is not None or settings.timeout:
            from genofuzz.evolution.workers import Workers

            self.score = workers = Workers(scorer, settings)
            self.close = workers.close
        self.first_errors: dict[str, FitnessError] = {}
        """The first failure of each kind, the earliest first."""
        self._recent: dict[int, Outcome] = {}
        self._older: dict[int, Outcome] = {}
        self._load = 0.0
        self._has_steps = any(variable.continuous for kind in operators.space.kinds for variable in kind.variables)

    def __call__(self, trees: Sequence[Node], generation: int) -> list[Individual]:
        seed = self.settings.seed
        if self.settings.cache:
            outcomes = self._cached(trees)
        else:
            outcomes = self._scored(trees, [hash((seed, generation, index)) for index in range(len(trees))])
        return [
            Individual(tree, outcome) if isinstance(outcome, float) else self._individual(tree, outcome)
            for tree, outcome in zip(trees, outcomes, strict=True)
        ]

    def _cached(self, trees: Sequence[Node]) -> list[Outcome]:
        if self._load > CACHE_ENTRIES:
            self._older, self._recent, self._load = self._recent, {}, 0
        recent, older, seed, known = self._recent, self._older, self.settings.seed, len(self._recent)
        new = {tree.key: tree for tree in trees if tree.key not in recent}
        for key in older.keys() & new.keys():
            recent[key] = older[key]
            del new[key]
        outcomes = self._scored(list(new.values()), [hash((seed, key)) for key in new])
        recent.update(zip(new, outcomes, strict=True))
        self._load += len(recent) - known + sum([_bulk(outcome) for outcome in outcomes if type(outcome) is Score])
        return [recent[tree.key] for tree in trees]

    def _scored(self, trees: Sequence[Node], seeds: Sequence[int]) -> list[Outcome]:
        outcomes = self.score(trees, seeds) if trees else []
        for index, outcome in enumerate(outcomes):
            if type(outcome) is Failure:
                self._fail(trees[index], outcome)
                outcomes[index] = math.nan
        return outcomes

    def _fail(self, tree: Node, failure: Failure) -> None:
        if self.settings.on_error == "raise":
            raise FitnessError.of(tree, failure)
        if (kind := failure.reason.partition(":")[0]) not in self.first_errors:
            self.first_errors[kind] = error = FitnessError.of(tree, failure)
            message = f"{error}\nIt scores worst. Later failures of this kind are only counted."
            warnings.warn(message, GenofuzzWarning, stacklevel=2)

    def _individual(self, tree: Node, score: Score | Failure) -> Individual:
        assert isinstance(score, Score)
        if score.tree is not None:
            if not self.operators.fits(score.tree):
                raise GenofuzzError(
                    f"The fitness handed back a tree of size {score.tree.size} and depth {score.tree.depth}, past "
                    f"max_size={self.operators.max_size} or max_depth={self.operators.max_depth}. Raise the limit."
                )
            # The step sizes must be this tree's own, whichever equal tree filled the cache.
            tree = with_steps_of(score.tree, tree) if self._has_steps else score.tree
        failed = isinstance(score.value, tuple) and any(map(math.isnan, score.value))
        return Individual(tree, math.nan if failed else score.value, score.cases)


def _bulk(score: Score) -> float:
    return (score.tree.size / 4 if score.tree else 0) + (0 if score.cases is None else len(score.cases) / 50)
