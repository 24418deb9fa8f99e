"""Fitted estimators as plain data, which predicts and explains without the library that fitted it.

Each function that makes a stored form only reads attributes, so it serves a live estimator and
the `Attributes` of one that was read from an old file alike.
"""

lazy from fitrank.models.stored.boosters import LightGBM
lazy from fitrank.models.stored.convert import stored_pipeline
lazy from fitrank.models.stored.encoding import decode, encode
lazy from fitrank.models.stored.forms import Attributes, NoStoredForm
lazy from fitrank.models.stored.pipelines import Call, StoredPipeline
lazy from fitrank.models.stored.restored import restored_pipeline
