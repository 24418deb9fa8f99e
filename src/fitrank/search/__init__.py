"""Which trial comes next: the order, the race, the budget and the cache."""

lazy from fitrank.search.budget import Budget
lazy from fitrank.search.cache import cache_folder, cache_limit, cache_size, clear_cache
lazy from fitrank.search.fitter import Fitter
lazy from fitrank.search.pools import start_ahead
lazy from fitrank.search.problem import Problem, Trial
lazy from fitrank.search.search import Progress
lazy from fitrank.search.store import Store
