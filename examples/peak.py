"""The CRL paper's experiment (its Figs. 4 and 5): a peak that the rows do not show, and one sentence that does.

Run `python examples/peak.py [PICTURE]`.
"""

import sys
import warnings

import numpy as np
from matplotlib.figure import Figure

import genofuzz as gf
from genofuzz_crl import CRLRegressor


def truth(x):
    return 0.25 + 0.15 * x + 0.75 * np.exp(-((x / 0.07) ** 2))


rng = np.random.default_rng(0)
x = rng.uniform(0.15, 1, 30) * rng.choice([-1, 1], 30)
y = truth(x) + rng.normal(0, 0.02, 30)

# The mean squared error is tiny beside a degree. Only with wide tolerances does λ have something to decide.
KNOWLEDGE = "x0 ranges from -1 to 1\nif x0 is about 0 ± {} then y is about 1 ± {}"
paper = {"grammar": "crl-paper", "risk": "paper", "coefficients": "paper", "threshold": 0.02}
models = {
    f"The paper's method, λ = {weight}": CRLRegressor(
        knowledge=KNOWLEDGE.format(0.5, 1), knowledge_weight=weight, **paper
    )
    for weight in (0, 1, 2)
}
models["genofuzz's default"] = CRLRegressor(knowledge=KNOWLEDGE.format(0.02, 0.25))

warnings.simplefilter("ignore", gf.GenofuzzWarning)
figure = Figure(figsize=(12, 3.8), layout="constrained")
panels = figure.subplots(2, len(models), sharex=True, sharey="row", height_ratios=[3, 1])
line = np.linspace(-1, 1, 801)
for (title, model), top, bottom in zip(models.items(), *panels, strict=True):
    predicted = model.set_params(random_state=0).fit(x[:, None], y).predict(line[:, None])
    error = np.sqrt(np.mean((predicted - truth(line)) ** 2))
    print(f"{title}: height {predicted[400]:.2f}, degree {model.degrees_[0]:.3f}, RMSE to the truth {error:.3f}")
    top.plot(line, truth(line), "--", color="0.6", label="truth")
    top.plot(x, y, "k.", label="rows")
    top.plot(line, predicted, linewidth=2, label="model")
    top.set_title(title)
    [[partition], *_] = model.model_.predictor.model.grids
    bottom.plot(line, partition.memberships(model.model_.encoding.features[0].encode(line)).T, linewidth=1)
    bottom.set_xlabel("x")
panels[0, 0].legend(frameon=False)
panels[0, 0].set_ylabel("y")
panels[1, 0].set_ylabel("fuzzy sets")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "peak.png", dpi=110)
