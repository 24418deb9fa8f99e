"""The main job: from a table to a verdict and a model. `job.py` reads from top to bottom."""

lazy from fitrank.benchmark.api import Benchmark
lazy from fitrank.benchmark.exporting import export
lazy from fitrank.benchmark.job import plan_run, run_plan
lazy from fitrank.benchmark.planning import Plan
lazy from fitrank.benchmark.reading import Frames
lazy from fitrank.benchmark.reranking import rerank
lazy from fitrank.benchmark.results import Results, compare_rankings, load_results
