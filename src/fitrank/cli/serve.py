"""`fitrank serve`."""

from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose
from fitrank.cli.predict import Level, Reasons, Saved
from fitrank.errors import import_extra
lazy from fitrank import serving
lazy from fitrank.predictor import Extras, open_model


def serve(
    run: Saved,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    interval: Level = None,
    reasons: Reasons = 0,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Answer requests for a saved model's predictions over HTTP."""
    for library in ("fastapi", "uvicorn"):
        import_extra(library, "serve", "fitrank serve")
    serving.serve(open_model(run, trust or ()), Extras(interval, reasons), host, port)
