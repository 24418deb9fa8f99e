"""Calls and replies as bytes, between this process and its own workers. None reaches a disk."""

import pickle
import sys
import threading
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from types import FunctionType
from typing import IO, Any
from weakref import WeakKeyDictionary

import cloudpickle

_LENGTH = 8
# Printed by a worker that is ready. What comes before it is noise from Python's start.
READY = b"\nfitrank worker ready\n"

_lock = threading.Lock()
_sent_by_value: WeakKeyDictionary[type, None] = WeakKeyDictionary()


class Unsendable(Exception):
    """Something that cannot be pickled, or unpickled on the other side."""


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and out_of_reach(value.__module__):
            cloudpickle.register_pickle_by_value(sys.modules[value.__module__])
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            _sent_by_value[value] = None
        return reduced


@cache
def out_of_reach(name: str) -> bool:
    """Whether a module was loaded from a file that a worker's import would not find."""
    loaded = getattr(sys.modules.get(name), "__spec__", None)
    if not loaded or loaded.name != name or not str(loaded.origin).endswith(".py"):
        return False
    # Level by level, since another package may have the same name, as `tests` often does.
    path: Sequence[str] | None = None
    for level in accumulate(name.split("."), "{}.{}".format):
        specs = (finder.find_spec(level, path) for finder in sys.meta_path)
        if not (found := next(filter(None, specs), None)):
            return True
        path = found.submodule_search_locations or []
    return not found or Path(str(found.origin)).resolve() != Path(loaded.origin).resolve()


def pack(value: Any) -> bytes:
    stream = BytesIO()
    try:
        with _lock:
            _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    except MemoryError:
        raise
    except Exception as error:
        raise Unsendable(f"{type(error).__name__}: {error}") from None
    return stream.getvalue()


def unpack(message: bytes) -> Any:
    """A class from a script or notebook keeps its own methods when it comes back in a model.

    cloudpickle would replace them with copies, which no longer see the script's variables.
    """
    with _lock:
        before = {cls: dict(vars(cls)) for cls in _sent_by_value}
        try:
            return pickle.loads(message)
        except MemoryError:
            raise
        except Exception as error:
            raise Unsendable(f"{type(error).__name__}: {error}") from None
        finally:
            for cls, attributes in before.items():
                for name, value in attributes.items():
                    if vars(cls).get(name) is not value:
                        setattr(cls, name, value)


def result_of(reply: bytes) -> Any:
    """What a worker's function returned. Its error, if it had one, is raised here."""
    result, failure = unpack(reply)
    if failure:
        raise failure[0](failure[1])
    return result


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_LENGTH))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Raises EOFError when the other side has gone."""
    head = stream.read(_LENGTH)
    message = stream.read(size := int.from_bytes(head))
    if len(head) < _LENGTH or len(message) < size:
        raise EOFError
    return message
