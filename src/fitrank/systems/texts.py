"""Sentences from lists, lines of text and trn files, and log-probabilities from JSON Lines."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Metric, Slots
from fitrank.systems.files import read_lines
from fitrank.systems.inputs import Input, Options, Paired, aligned, is_path

# Edit distance grows with the square of a sentence's length.
MAX_CHARACTERS = 200_000
MAX_WITH_ALTERNATIVES = 10_000
LOG_KEYS = ("logprobs", "token_logprobs", "log_probs", "log_probabilities")


def _listed(source: Any, name: str, what: str) -> list:
    if (
        isinstance(source, str | bytes | Mapping | set)
        or not isinstance(source, Iterable)
        or getattr(source, "ndim", 1) == 0
        or hasattr(source, "columns")
    ):
        raise DataError(f"{name} must be a list of {what}, or the pathlib.Path of a file.")
    return list(source)


def _slots(text: str, place: str) -> Slots:
    """ "a { b / @ } c" is "a", then "b" or nothing, then "c"."""
    pieces = re.split(r"\{([^{}]*)\}", text)
    if re.search("[{}]", "".join(pieces)):
        raise DataError(f"{place}: the braces are not paired, or are nested. Write {{ a / b }}.")
    if len(text) > MAX_WITH_ALTERNATIVES:
        raise DataError(
            f"{place}: with alternatives, {MAX_WITH_ALTERNATIVES:,} characters is the limit."
        )
    return tuple(
        tuple("" if each.strip() == "@" else each.strip() for each in piece.split("/"))
        if inside % 2
        else (piece.strip(),)
        for inside, piece in enumerate(pieces)
    )


def _parse_trn(lines: list[str], name: str) -> Input:
    sentences: list[str | Slots] = []
    ids = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(";;"):
            continue
        text, opened, key = line.rstrip().rpartition("(")
        if not (opened and key.endswith(")")):
            raise DataError(f"{name}, line {number}: a trn line ends with its id, as in (utt1).")
        text = " ".join(text.split())
        sentences.append(
            _slots(text, f"{name}, line {number}") if re.search("[{}]", text) else text
        )
        # sclite, whose format this is, does not mind the case of ids.
        ids.append(key[:-1].strip().lower())
    return Input(name, sentences, ids, "utterance")


def load_sentences(source: Any, name: str, options: Options) -> Input:
    """Each unit is a text, a list of texts that are all right, or a trn line's `Slots`."""
    if isinstance(source, os.PathLike):
        lines, notes = read_lines(source, options)
        if not all(unicodedata.is_normalized("NFC", line) for line in lines):
            notes += (
                f"{name} is not in Unicode's composed form (NFC). It is scored as it is, so a "
                "letter with a separate accent differs from the same letter in one character.",
            )
        is_trn = Path(source).name.lower().endswith((".trn", ".trn.gz"))
        data = _parse_trn(lines, name) if is_trn else Input(name, lines, unit="line")
        return replace(data, notes=notes)
    data = Input(name, _listed(source, name, "strings"), unit="sentence")
    for position, each in enumerate(data.units):
        if not isinstance(each, str):
            several = (
                isinstance(each, list | tuple | np.ndarray) and np.ndim(np.array(each, object)) == 1
            )
            if not (several and len(each) and all(isinstance(text, str) for text in each)):
                data.fail(position, f"{each!r:.40} is not a string.")
            data.units[position] = list(each)
    return data


def merge_references(references: Sequence[Input]) -> Input:
    first = references[0]
    streams = [aligned(first, each) for each in references]
    for each in streams:
        _only(each, (str,), "alternatives cannot be combined with further references.")
    units = [list(texts) for texts in zip(*(each.units for each in streams), strict=True)]
    return replace(first, units=units, notes=sum((each.notes for each in references), ()))


def _only(data: Input, kinds: tuple[type, ...], problem: str) -> None:
    for position, each in enumerate(data.units):
        if not isinstance(each, kinds):
            data.fail(position, problem)


def _lower(text: Any) -> Any:
    return text.lower() if isinstance(text, str) else type(text)(map(_lower, text))


def pair_sentences(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    output = aligned(truth, output)
    _only(output, (str,), "an output is one text. Only a reference can have alternatives.")
    references, texts = truth.units, list(output.units)
    if metric.needs == "translations":
        _only(truth, (str, list), f"{metric.name} takes several references, but no {{ a / b }}.")
        references = [[each] if isinstance(each, str) else each for each in references]
    else:
        references = [(tuple(map(str.strip, x)),) if isinstance(x, list) else x for x in references]
        for position, (reference, text) in enumerate(zip(references, texts, strict=True)):
            plain = isinstance(reference, str)
            limit = MAX_CHARACTERS if plain else MAX_WITH_ALTERNATIVES
            if len(text) > limit or (plain and len(reference) > limit):
                (output if len(text) > limit else truth).fail(
                    position, f"it has over {limit:,} characters. Split it into shorter ones."
                )
    # sclite, whose format trn is, ignores case unless told otherwise.
    in_trn = metric.needs == "transcripts" and "utterance" in (truth.unit, output.unit)
    if in_trn if options.ignore_case is None else options.ignore_case:
        note = "Letter case is ignored (--keep-case counts it)."
        return Paired(_lower(references), _lower(texts), (note,))
    return Paired(references, texts, ("Letter case counts (--ignore-case ignores it).",))


def _record(line: str, place: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{place}: this is not JSON ({error}).") from error


def _logs(record: Any, place: str) -> np.ndarray:
    if isinstance(record, Mapping):
        record = next((record[key] for key in LOG_KEYS if key in record), None)
    if not isinstance(record, list | tuple | np.ndarray) or getattr(record, "ndim", 1) != 1:
        raise DataError(
            f'{place}: expected a list of log-probabilities, alone or as {{"logprobs": [...]}}.'
        )
    if (
        isinstance(record, np.ndarray)
        and record.dtype.kind == "f"
        and record.size
        and -1e300 < record.min() <= record.max() <= 0
    ):
        return record.astype(float)
    for token, value in enumerate(record, 1):
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float | np.integer | np.floating)
            or not -1e300 < value <= 0
        ):
            raise DataError(
                f"{place}, token {token}: {value!r:.40} is not a log-probability, which is a "
                "finite number, 0 or below. Leave out a first token that has none."
            )
    return np.array(record, float)


def load_log_probabilities(source: Any, name: str, options: Options) -> Input:
    if is_path(source):
        lines, _ = read_lines(source, options)
        placed = [(f"{name}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip()]
        records = [(place, _record(line, place)) for place, line in placed]
    else:
        texts = _listed(source, name, "lists of log-probabilities")
        if texts and all(isinstance(each, int | float | np.number) for each in texts):
            texts = [texts]
        records = [(f"{name}, text {n}", each) for n, each in enumerate(texts, 1)]
    key = options.id or "id"
    ids = [str(each[key]) for _, each in records if isinstance(each, Mapping) and key in each]
    if options.id and len(ids) < len(records):
        raise ConfigError(f'Not every line of {name} has "{key}" (--id).')
    units = [_logs(each, place) for place, each in records]
    return Input(name, units, ids if len(ids) == len(units) else None, "text")


def pair_log_probabilities(metric: Metric, first: Input, output: Input, options: Options) -> Paired:
    texts = list(aligned(first, output).units)
    if list(map(len, texts)) == list(map(len, first.units)):
        return Paired(None, texts)
    note = (
        f"{output.name} and {first.name} split the texts into different numbers of tokens, "
        "so their perplexities do not compare."
    )
    return Paired(None, texts, (note,))
