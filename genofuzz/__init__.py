"""Grammar-driven genetic programming."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genofuzz.errors import GenofuzzError, GenofuzzWarning, LocatedError, Source, suggest
    from genofuzz.evolution.folder import load_run
    from genofuzz.evolution.loop import Evolution, evolve
    from genofuzz.evolution.result import Result
    from genofuzz.evolution.scores import FitnessError, Score, batch
    from genofuzz.evolution.settings import Settings
    from genofuzz.evolution.toolbox import deap_toolbox
    from genofuzz.genotype.node import Node
    from genofuzz.genotype.operators import Operators
    from genofuzz.genotype.variable import Variable
    from genofuzz.grammar.loading import load_grammar, parse_grammar
    from genofuzz.grammar.schema import Schema
    from genofuzz.learning.dataset import Array, Dataset, make_dataset
    from genofuzz.learning.encoding import Encoding, Feature
    from genofuzz.learning.estimator import Regressor
    from genofuzz.learning.fitting import fit
    from genofuzz.learning.lags import lagged
    from genofuzz.learning.learner import Learner, Predictor, Section
    from genofuzz.learning.model import Model, load_model
    from genofuzz.learning.report import evolution_plots, evolution_report
    from genofuzz.learning.tables import read_table
    from genofuzz.plugins import fitness

# Each name is imported when first used, so that the command line starts at once.
_HOMES = {
    "errors": ["GenofuzzError", "GenofuzzWarning", "LocatedError", "Source", "suggest"],
    "evolution.folder": ["load_run"],
    "evolution.loop": ["Evolution", "evolve"],
    "evolution.result": ["Result"],
    "evolution.scores": ["FitnessError", "Score", "batch"],
    "evolution.settings": ["Settings"],
    "evolution.toolbox": ["deap_toolbox"],
    "genotype.node": ["Node"],
    "genotype.operators": ["Operators"],
    "genotype.variable": ["Variable"],
    "grammar.loading": ["load_grammar", "parse_grammar"],
    "grammar.schema": ["Schema"],
    "learning.dataset": ["Array", "Dataset", "make_dataset"],
    "learning.encoding": ["Encoding", "Feature"],
    "learning.estimator": ["Regressor"],
    "learning.fitting": ["fit"],
    "learning.lags": ["lagged"],
    "learning.learner": ["Learner", "Predictor", "Section"],
    "learning.model": ["Model", "load_model"],
    "learning.report": ["evolution_plots", "evolution_report"],
    "learning.tables": ["read_table"],
    "plugins": ["fitness"],
}

__all__ = [
    "Array",
    "Dataset",
    "Encoding",
    "Evolution",
    "Feature",
    "FitnessError",
    "GenofuzzError",
    "GenofuzzWarning",
    "Learner",
    "LocatedError",
    "Model",
    "Node",
    "Operators",
    "Predictor",
    "Regressor",
    "Result",
    "Schema",
    "Score",
    "Section",
    "Settings",
    "Source",
    "Variable",
    "batch",
    "deap_toolbox",
    "evolution_plots",
    "evolution_report",
    "evolve",
    "fit",
    "fitness",
    "lagged",
    "load_grammar",
    "load_model",
    "load_run",
    "make_dataset",
    "parse_grammar",
    "read_table",
    "suggest",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"genofuzz.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'genofuzz' has no attribute '{name}'")
