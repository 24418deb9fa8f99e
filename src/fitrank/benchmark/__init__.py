"""The main job: from a table to a verdict and a model."""

lazy from fitrank.benchmark.api import Benchmark
lazy from fitrank.benchmark.concluding import conclude
lazy from fitrank.benchmark.exporting import export
lazy from fitrank.benchmark.intake import take_in
lazy from fitrank.benchmark.job import run_plan
lazy from fitrank.benchmark.planning import Plan, make_plan
lazy from fitrank.benchmark.reading import Rows
lazy from fitrank.benchmark.results import Results, compare_rankings, load_results
