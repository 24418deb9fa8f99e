"""A stand-in for GridSearchCV, on the engine that shares work."""

lazy from fitrank.searchcv.estimator import SearchCV
