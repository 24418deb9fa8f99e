"""Saving and loading a model without pickle: a skops archive, with a header of our own in it."""

from __future__ import annotations

import json
import logging
import sys
import warnings
from collections.abc import Collection
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile

from fitrank.errors import DataError, FitRankError
from fitrank.predictor.card import Card
from fitrank.predictor.integrity import METADATA, adapter, brief, read_metadata, refusing_damage
from fitrank.predictor.libraries import FORMAT, changed_since, check_format, versions
from fitrank.predictor.probe import Probe, make_probe
from fitrank.predictor.trust import TRUSTED, check_roles, make_safe

if TYPE_CHECKING:
    from fitrank.predictor.model import Model

MODEL_FILE = "best_model.skops"
NO_MODEL_FILE = "no_model.txt"
_HEADER, _SCHEMA = "fitrank.json", "schema.json"
_BOOSTERS = ("lightgbm", "xgboost")
# A larger model is an ensemble of a known library, and would take long to load back.
_SMALL_BYTES = 500_000
# Arrays of zeros aside, a model is about five times the size of its file.
_MOST_EXPANDED, _MOST_RATIO = 1_000_000_000, 200

Trust = Collection[str | type] | str


class Unsavable(FitRankError):
    """A model that could not be loaded again."""


def save_model(model: Model, path: Path) -> None:
    from skops import io

    from fitrank.predictor.forests import to_parts

    buffer, probe = BytesIO(), make_probe(model)
    try:
        io.dump(to_parts(model.fitted_), buffer, compression=ZIP_DEFLATED, compresslevel=1)
        with ZipFile(buffer) as archive:
            schema = archive.read(_SCHEMA)
        if len(schema) + buffer.getbuffer().nbytes < _SMALL_BYTES or _is_foreign(model):
            _load_back(buffer, model, probe)
    except Exception as error:
        raise Unsavable(f"{model.card.label} cannot be stored: {brief(error)}.") from error
    needed = {name: f'"__module__": "{name}.'.encode() in schema for name in _BOOSTERS}
    used = {name: number for name, number in versions().items() if needed.get(name, True)}
    with ZipFile(buffer, "a", ZIP_DEFLATED) as archive:
        header = {"format": FORMAT, "versions": used, "probe": asdict(probe)}
        _write_header(archive, header, model.card)
    path.write_bytes(buffer.getbuffer())


def _is_foreign(model: Model) -> bool:
    from fitrank.models import describe, is_foreign

    return is_foreign(describe(model.fitted_.pipeline))


def _load_back(buffer: BytesIO, model: Model, probe: Probe) -> None:
    """skops writes the name of a lambda or of a local class without complaint."""
    from skops import io

    needed = io.get_untrusted_types(data=buffer.getvalue())
    for name in needed:
        module, _, own = name.rpartition(".")
        if module in sys.modules and not hasattr(sys.modules[module], own):
            raise ValueError(f"{own} is not defined at the top level of a module. Define it there")
    again = _load(buffer, model.card, needed)
    if probe.answers and not probe.passed_by(again) and probe.passed_by(model):
        raise ValueError("it answers differently once it is loaded")


def copy_model(source: Path, path: Path, card: Card) -> None:
    """The same pipeline under another card, without loading it."""
    header, buffer = _read_header(source), BytesIO()
    with refusing_damage(source), ZipFile(source) as old, ZipFile(buffer, "w") as new:
        for name in old.namelist():
            if name != _HEADER:
                new.writestr(name, old.read(name), ZIP_DEFLATED, 1)
        _write_header(new, header, card)
    path.write_bytes(buffer.getbuffer())


def read_card(file: Path) -> Card:
    with refusing_damage(file):
        card: Card = adapter(Card).validate_python(_read_header(file)["card"])
    return card


def why_no_model(folder: Path) -> str:
    note = folder / NO_MODEL_FILE
    advice = "Run it again with output.save_best_model: true."
    reason = note.read_text("utf-8", "replace").strip() if note.is_file() else advice
    return f"{folder} holds no model ({MODEL_FILE}). {reason}"


def load_model(path: str | PathLike[str], trust: Trust = ()) -> Model:
    """The model in a results folder or a model file.

    `trust` gives further types that it may hold, as classes or by their full names. Trusting a
    type imports its module, and so runs that code.
    """
    file = _model_file(Path(path))
    header, card = _read_header(file), read_card(file)
    trusted = [
        each if isinstance(each, str) else f"{each.__module__}.{each.__name__}"
        for each in ([trust] if isinstance(trust, str) else trust)
    ]
    with refusing_damage(file):
        probe, changed = Probe(**header["probe"]), changed_since(header["versions"])
        try:
            model = _load(file, card, trusted)
            checked = bool(changed and probe.answers)
            if checked and not probe.passed_by(model):
                raise ValueError("it no longer gives the answers that were stored with it")
        except _Untrusted as error:
            raise DataError(_asking_for_trust(file, error.args[0], trusted)) from None
        except (ImportError, AttributeError, TypeError, ValueError, KeyError) as error:
            if changed or (trusted and isinstance(error, ImportError | AttributeError)):
                raise DataError(_what_to_install(file, error, changed)) from error
            raise
    if changed and not checked:
        raise DataError(_what_to_install(file, ValueError("it cannot check itself"), changed))
    if changed:
        message = "%s was saved with %s, and gives the same answers with what is installed."
        logging.getLogger("fitrank").info(message, file, " ".join(changed))
    return model


class _Untrusted(Exception):
    pass


def _load(source: Path | BytesIO, card: Card, trust: Collection[str]) -> Model:
    from skops import io
    from skops.io.exceptions import UntrustedTypesFoundException

    from fitrank.predictor.forests import from_parts
    from fitrank.predictor.model import Model

    with ZipFile(source) as archive:
        schema = json.loads(archive.read(_SCHEMA))
    check_roles(schema)
    trusted = {*TRUSTED, *trust}
    try:
        # Libraries warn of every other version. The probe finds out whether that matters.
        with warnings.catch_warnings(action="ignore"):
            parts = io.load(source, trusted=sorted(trusted))
    except UntrustedTypesFoundException:
        data = source.read_bytes() if isinstance(source, Path) else source.getvalue()
        raise _Untrusted(sorted(set(io.get_untrusted_types(data=data)) - trusted)) from None
    fitted = from_parts(parts)
    make_safe(fitted)
    return Model.of(fitted, card)


def _asking_for_trust(file: Path, names: list[str], trusted: list[str]) -> str:
    every = [*trusted, *names]
    options = " ".join(f"--trust {quote(name)}" for name in every)
    return (
        f"{file} holds types outside the trusted list: {', '.join(names)}. Loading it would run "
        f"their code. If you trust the file, add {options} (in Python, trust={every})."
    )


def _what_to_install(file: Path, error: Exception, changed: list[str]) -> str:
    found = f"{file} cannot be used here: {brief(error)}."
    if not changed:
        return f"{found} The module that defines its types must be one that Python can import."
    return (
        f"{found} It was saved with other versions. Run its configuration again, or install "
        f"those: pip install {' '.join(changed)}"
    )


def _model_file(path: Path) -> Path:
    if path.is_dir():
        if (path / METADATA).exists():
            read_metadata(path)
        elif not (path / MODEL_FILE).is_file():
            inside = sorted(path.glob(f"[!.]*/{METADATA}"), key=lambda file: file.stat().st_mtime)
            newest = f" The newest one inside it is {inside[-1].parent}." if inside else ""
            raise DataError(f"{path} is not a results folder, and holds no model.{newest}")
        if not (path / MODEL_FILE).is_file():
            raise DataError(why_no_model(path))
        return path / MODEL_FILE
    if not path.is_file():
        raise DataError(f"There is no model or results folder at {path}.")
    return path


def _write_header(archive: ZipFile, header: dict[str, Any], card: Card) -> None:
    written = adapter(Card).dump_python(card, mode="json")
    archive.writestr(_HEADER, json.dumps(header | {"card": written}), ZIP_DEFLATED)


def _read_header(file: Path) -> dict[str, Any]:
    with refusing_damage(file, "is damaged, or is not a model"), ZipFile(file) as archive:
        expanded = sum(entry.file_size for entry in archive.infolist())
        if expanded > max(_MOST_EXPANDED, _MOST_RATIO * file.stat().st_size):
            raise ValueError(f"it would expand to {expanded / 1e9:,.0f} GB")
        if _HEADER not in archive.namelist():
            raise DataError(f"{file} is not a model that FitRank saved: it has no {_HEADER}.")
        header: dict[str, Any] = json.loads(archive.read(_HEADER))
        check_format(header["format"], file)
    return header
