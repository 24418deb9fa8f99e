"""Which model should I use on my table, and how far can I trust that answer?"""

from fitrank.errors import ConfigError, DataError, FitRankError, SearchError
from fitrank.version import __version__

# Each name is imported on first use, since scikit-learn alone takes a second.
lazy from fitrank.benchmark import Benchmark, Results, compare_rankings, load_results
lazy from fitrank.metrics import register_metric
lazy from fitrank.models import register_model, register_reduction
lazy from fitrank.monitoring import monitor
lazy from fitrank.predictor import load_model
lazy from fitrank.runs import log_to_mlflow
lazy from fitrank.searchcv import SearchCV
lazy from fitrank.systems import compare, compare_models, interval, score

__all__ = [
    "Benchmark",
    "ConfigError",
    "DataError",
    "FitRankError",
    "Results",
    "SearchCV",
    "SearchError",
    "__version__",
    "compare",
    "compare_models",
    "compare_rankings",
    "interval",
    "load_model",
    "load_results",
    "log_to_mlflow",
    "monitor",
    "register_metric",
    "register_model",
    "register_reduction",
    "score",
]
