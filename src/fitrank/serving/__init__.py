"""A saved model over HTTP."""

lazy from fitrank.serving.server import serve
