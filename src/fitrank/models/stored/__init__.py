"""Fitted estimators as plain data, which predicts and explains without the library that fitted it.

Each function that makes a stored form only reads attributes, so it serves a live estimator and
the `Attributes` of one that was read from an old file alike.
"""
