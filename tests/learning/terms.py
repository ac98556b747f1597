"""The smallest of learners, so that the toolkit is tested apart from the real ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import genofuzz as gf


@dataclass
class Terms(gf.Predictor):
    terms: list
    coefficients: list
    encoding: gf.Encoding

    def design(self, X):
        return np.column_stack([np.ones(len(X)), *(X[:, j] ** power for j, power in self.terms)])

    def predict(self, X):
        return self.design(X) @ self.coefficients

    def rules(self):
        return ["a constant", *(f"{self.encoding.features[j].name}^{power}" for j, power in self.terms)]

    def state(self, keep_rows):
        return {"terms": self.terms, "coefficients": self.coefficients}

    def explain(self, X):
        added = self.design(X) * self.coefficients * self.encoding.target.scale
        added[:, 0] += self.encoding.target.center
        return np.ones_like(added), added

    def steps(self):
        terms = [f"{c!r} * pow(x[{j}], {p}.0)" for (j, p), c in zip(self.terms, self.coefficients[1:], strict=True)]
        return [("total", " + ".join([repr(self.coefficients[0]), *terms]))]


@dataclass
class Fitness:
    data: gf.Dataset

    def solve(self, tree):
        model = Terms(sorted({(term["Input"], term["Power"]) for term in tree.children}), [], self.data.encoding)
        root = np.sqrt(self.data.weight)
        solution = np.linalg.lstsq(model.design(self.data.X) * root[:, None], self.data.y * root, rcond=1e-8)
        model.coefficients = solution[0].tolist()
        return model

    def __call__(self, tree):
        model, rows = self.solve(tree), self.data.weight.sum()
        error = np.average((model.predict(self.data.X) - self.data.y) ** 2, weights=self.data.weight)
        return float(rows * np.log(error + 1e-12) + np.log(rows) * len(model.terms))


@dataclass
class TermsLearner(gf.Learner):
    name = "terms"
    grammar = str(Path(__file__).with_name("terms.gt"))

    def settings(self, data):
        return {"population": 20, "generations": 6}

    def fitness(self, data):
        return Fitness(data)

    def predictor(self, fitness, result):
        return fitness.solve(result.best)

    @classmethod
    def load(cls, state, encoding):
        return Terms(state["terms"], state["coefficients"], encoding)


def fit(X, y, *more, **settings):
    return gf.fit(TermsLearner(), X, y, *more, **{"seed": 0, **settings})


def parabola(rows, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 3))
    return X, 10 + 3 * X[:, 0] + 2 * X[:, 1] ** 2 + rng.normal(0, noise, rows)
