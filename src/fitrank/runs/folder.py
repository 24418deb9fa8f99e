"""Folders that appear whole or not at all, and never replace results."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path

lazy import psutil

from fitrank.errors import ConfigError, FitRankError

_PARTIAL = ".partial"
# Each kind of folder counts as whole only with one of these in it.
_LAST = ("verdict.json", "monitor.json", "metadata.json")


def check_free(path: str | PathLike[str]) -> None:
    """Refuse before the work what `new_folder` would refuse after it."""
    path = Path(path)
    try:
        if path.exists() and (not path.is_dir() or _holds_anything(path)):
            raise ConfigError(f"{path} exists and is not empty. Name a new folder.")
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    except OSError as error:
        raise ConfigError(f"Cannot write to {path}: {error.strerror}.") from None
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ConfigError(
            f"Cannot write to {path}: {nearest} is not a folder that you can write to."
        )


def _holds_anything(folder: Path) -> bool:
    return not all(each.match(f".*{_PARTIAL}") for each in folder.iterdir())


def dated_folder(parent: str | PathLike[str], name: str) -> Path:
    """A new, empty `<name>_<date>_<time>`, which no other run can then take."""
    stem = f"{name}_{datetime.now():%Y%m%d_%H%M%S}"
    for attempt in count(1):
        path = Path(parent) / (stem if attempt == 1 else f"{stem}_{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise FitRankError(f"Cannot write to {path}: {error.strerror}.") from None
        return path
    raise AssertionError


@contextmanager
def new_folder(path: str | PathLike[str]) -> Iterator[Path]:
    """A hidden folder to write into, which takes the name given once all has been written."""
    check_free(path)
    final = Path(path).resolve()
    inside = final.exists() and not _replaceable(final)
    home = final if inside else final.parent
    partial = home / f".{final.name[:100]}.{os.getpid()}.{secrets.token_hex(4)}{_PARTIAL}"
    try:
        _sweep(home, final.name[:100])
        partial.mkdir(parents=True)
        yield partial
        check_free(final)
        if inside:
            for file in sorted(partial.iterdir(), key=_turn):
                file.rename(final / file.name)
        else:
            if final.exists():
                shutil.copymode(final, partial)
                if os.name == "nt":
                    final.rmdir()
            partial.rename(final)
    except OSError as error:
        raise FitRankError(
            f"Cannot write to {path}: {os.strerror(error.errno) if error.errno else error}. "
            "Nothing was saved."
        ) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _replaceable(folder: Path) -> bool:
    """A mounted volume cannot be replaced, and a shell that is in the folder would lose it."""
    return (
        not os.path.ismount(folder) and folder != Path.cwd() and os.access(folder.parent, os.W_OK)
    )


def _turn(file: Path) -> int:
    return _LAST.index(file.name) if file.name in _LAST else -1


def _sweep(home: Path, name: str) -> None:
    """Remove what a killed command left of this same folder."""
    for partial in home.glob(f".{glob.escape(name)}.*.*{_PARTIAL}"):
        pid = partial.name.split(".")[-3]
        if pid.isdigit() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(partial, ignore_errors=True)
