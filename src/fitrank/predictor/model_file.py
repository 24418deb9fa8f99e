"""A model's file: a zip archive of JSON and arrays, and skops' entries for a user's estimator."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from fitrank.errors import ConfigError, DataError, FitRankError
from fitrank.predictor.card import Card
from fitrank.predictor.format_1 import SCHEMA, migrated_card, migrated_member
from fitrank.predictor.integrity import (
    FORMAT,
    METADATA,
    adapter,
    brief,
    check_format,
    read_metadata,
    refusing_damage,
)
from fitrank.predictor.member import FittedMember
from fitrank.predictor.model import Model
from fitrank.tables import without_password
lazy from fitrank.models import NoStoredForm, decode, encode
lazy from fitrank.predictor.own_estimators import dump_live, load_live, types_in
lazy from fitrank.predictor.trust import Trust
lazy from fitrank.predictor.upgrades import Probe, checked, live_header, versions

MODEL_FILE = "best_model.skops"
NO_MODEL_FILE = "no_model.txt"
_HEADER, _MEMBERS, _ARRAY = "fitrank.json", "members.json", "arrays/{}.npy"
# Arrays of zeros aside, a model is at most about five times the size of its file.
_MOST_EXPANDED, _MOST_RATIO = 1_000_000_000, 200

log = logging.getLogger("fitrank")

type Header = dict[str, Any]


class Unsavable(FitRankError):
    """A model that could not be loaded again."""


def save_model(model: Model, path: Path) -> None:
    try:
        content = _archive(Model(model.plain_members, model.weights, model.card))
    except Exception as error:
        raise Unsavable(f"{model.card.label} cannot be stored: {brief(error)}.") from error
    path.write_bytes(content)
    if not all(member.stored for member in model.plain_members):
        message = "%s has no plain form, so its file may need today's versions of the libraries."
        log.info(message, model.card.label)


def _archive(model: Model) -> bytes:
    live, arrays = [member for member in model.members if not member.stored], list[np.ndarray]()
    buffer = BytesIO(dump_live(live) if live else b"")
    header: Header = {"format": FORMAT, "versions": versions()}
    members = [m.stored and (m.classes, m.present, m.stored) for m in model.members]
    encoded = encode([list(model.weights), members], arrays)
    with ZipFile(buffer, "a") as archive:
        archive.writestr(_MEMBERS, json.dumps(encoded), ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays):
            # Numbers shrink little, and inflating them would be most of the time to open a forest.
            with archive.open(_ARRAY.format(number), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        if live:
            header |= live_header(model, archive.read(SCHEMA))
        _write_header(archive, header, model.card)
    content = buffer.getvalue()
    if live:
        again = _model(BytesIO(content), header, model.card, types_in(content))
        probe = Probe(**header["probe"])
        if probe.answers and not probe.passed_by(again) and probe.passed_by(model):
            raise ValueError("it answers differently once it is loaded")
    return content


def copy_model(source: Path, path: Path, card: Card) -> None:
    """The same members under another card. No type in the file needs trust for that."""
    header, buffer = _read_header(source), BytesIO()
    with refusing_damage(source):
        if header["format"] == 1 and (model := _migrated(source, header, card)):
            return save_model(model, path)
        with ZipFile(source) as old, ZipFile(buffer, "w") as new:
            for entry in old.infolist():
                if entry.filename != _HEADER:
                    new.writestr(entry.filename, old.read(entry), entry.compress_type, 1)
            _write_header(new, header, card)
    path.write_bytes(buffer.getbuffer())
    return None


def read_card(file: Path) -> Card:
    return _card(file, _read_header(file))


def why_no_model(folder: Path) -> str:
    note = folder / NO_MODEL_FILE
    advice = "Run it again with output.save_best_model: true."
    reason = note.read_text("utf-8", "replace").strip() if note.is_file() else advice
    return f"{folder} holds no model ({MODEL_FILE}). {reason}"


def open_model(source: Any, trust: Trust = ()) -> Model:
    """From a path, results or a model. scikit-learn is imported only if the model needs it."""
    if not isinstance(source, str | PathLike):
        found = source.best_model() if hasattr(source, "best_model") else source
        if not isinstance(found, Model):
            raise ConfigError(
                f"This needs a model that FitRank trained, and was given {type(source).__name__}. "
                "Pass the results, their best_model(), a results folder or a model file."
            )
        return found
    file = _model_file(Path(source))
    header = _read_header(file)
    card = _card(file, header)
    trusted = [
        each if isinstance(each, str) else f"{each.__module__}.{each.__name__}"
        for each in ([trust] if isinstance(trust, str) else trust)
    ]
    with refusing_damage(file):
        if "probe" not in header:
            return _model(file, header, card, ())
        if header["format"] == 1 and (model := _migrated(file, header, card)):
            return model
        return checked(lambda: _model(file, header, card, trusted), header, file, bool(trusted))


def _migrated(file: Path, header: Header, card: Card) -> Model | None:
    """None where the live objects are needed after all."""
    with ZipFile(file) as archive, suppress(NoStoredForm, AttributeError, KeyError, TypeError):
        model = Model([migrated_member(archive)], [1.0], card)
        if Probe(**header["probe"]).passed_by(model) or not header["probe"]["answers"]:
            return model
    return None


def _model(file: Path | BytesIO, header: Header, card: Card, trusted: Sequence[str]) -> Model:
    live = []
    if "probe" in header:
        content = file.read_bytes() if isinstance(file, Path) else file.getvalue()
        live = load_live(content, trusted, file)
    if header["format"] == 1:
        return Model(live, [1.0], card)
    with ZipFile(file) as archive:

        def array(number: int) -> np.ndarray:
            # Read whole, so that its checksum is checked.
            return np.asarray(np.load(BytesIO(archive.read(_ARRAY.format(number)))))

        weights, plain = decode(json.loads(archive.read(_MEMBERS)), array)
    members = [
        FittedMember(each[0], each[1], stored=each[2]) if each else live.pop(0) for each in plain
    ]
    return Model(members, weights, card)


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
        raise DataError(f"There is no model or results folder at {without_password(path)}.")
    return path


def _card(file: Path, header: Header) -> Card:
    with refusing_damage(file):
        card: Card = adapter(Card).validate_python(migrated_card(header["card"]))
    return card


def _write_header(archive: ZipFile, header: Header, card: Card) -> None:
    written = adapter(Card).dump_python(card, mode="json")
    archive.writestr(_HEADER, json.dumps(header | {"card": written}), ZIP_DEFLATED, 1)


def _read_header(file: Path) -> Header:
    with refusing_damage(file, "is damaged, or is not a model"), ZipFile(file) as archive:
        expanded = sum(entry.file_size for entry in archive.infolist())
        if expanded > max(_MOST_EXPANDED, _MOST_RATIO * file.stat().st_size):
            raise ValueError(f"it would expand to {expanded / 1e9:,.0f} GB")
        if _HEADER not in archive.namelist():
            raise DataError(f"{file} is not a model that FitRank saved: it has no {_HEADER}.")
        header: Header = json.loads(archive.read(_HEADER))
        check_format(header["format"], file)
    return header
