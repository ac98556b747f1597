"""Choose a small scikit-learn network's layers, with two objectives: few mistakes and few weights.

python examples/network.py
genofuzz evolve examples/network.gt --fitness examples/network.py:error_and_weights --population 12 --generations 4
"""

import warnings
from pathlib import Path

from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import genofuzz as gf

TRAINING, VALIDATION = (make_moons(300, noise=0.2, random_state=seed) for seed in (0, 1))


def error_and_weights(tree):
    layers = [layer["Units"] for layer in tree.children]
    network = MLPClassifier(
        layers, tree["Activation"], alpha=tree["Decay"], solver="lbfgs", max_iter=60, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(*TRAINING)
    return 1 - network.score(*VALIDATION), sum(weights.size for weights in network.coefs_)


def search():
    schema = gf.load_grammar(Path(__file__).with_suffix(".gt"))
    return gf.evolve(schema, error_and_weights, selection="nsga2", population=12, generations=4, seed=0)


if __name__ == "__main__":
    for tree, (error, weights) in sorted(search().front, key=lambda entry: entry[1]):
        print(f"{error:5.1%} wrong, {weights:3.0f} weights: {tree.text}")
