"""The plan of fits, the workers, the race and the cache."""

lazy from fitrank.search.budget import Budget
lazy from fitrank.search.cache import cache_folder, cache_limit, cache_size, clear_cache
lazy from fitrank.search.cluster import ClusterPool
lazy from fitrank.search.dispatch import Dispatcher, Ticket
lazy from fitrank.search.finals import Finals, Key
lazy from fitrank.search.fitter import Fit, Fitter
lazy from fitrank.search.memory import Memory
lazy from fitrank.search.pool import LocalPool, Pool
lazy from fitrank.search.problem import Job, Problem, Trial
lazy from fitrank.search.processes import start_ahead, usable_cores
lazy from fitrank.search.search import Progress, Search
