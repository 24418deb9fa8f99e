"""Listening, with uvicorn."""

import logging
import socket

import uvicorn

from fitrank.errors import ConfigError
from fitrank.predictor import Extras, Model
from fitrank.serving.app import make_app


def serve(model: Model, extras: Extras, host: str, port: int) -> None:
    """Until it is interrupted. Port 0 takes any free one."""
    app = make_app(model, extras)
    with _listening(host, port) as listener:
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}"
        logging.getLogger("fitrank").info("Serving %s at %s/predict", model.card.label, url)
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    """Left to itself, uvicorn ends the process when it cannot listen."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = error.strerror.partition(" (")[0] if error.strerror else error
        raise ConfigError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None
    # Otherwise an answer's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
