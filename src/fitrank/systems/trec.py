"""Judgements and runs, from TREC files or from {query: {document: number}}."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitrank.errors import DataError
from fitrank.metrics import Metric
from fitrank.systems.files import read_lines
from fitrank.systems.inputs import Input, Options, Paired, aligned, is_path

_JUDGEMENT = ("query", "0", "document", "grade")
_RESULT = ("query", "Q0", "document", "rank", "score", "tag")


def _number(value: Any) -> float:
    try:
        return float(value)
    except ValueError, TypeError, OverflowError:
        return math.nan


def _parse(lines: list[str], name: str, layout: tuple[str, ...], what: str) -> dict[str, dict]:
    queries: dict[str, dict[str, float]] = {}
    column = layout.index(what)
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) != len(layout):
            problem = f"expected {len(layout)} fields ({' '.join(layout)}), and found {len(fields)}"
        elif not math.isfinite(value := _number(fields[column])):
            problem = f'the {what} "{fields[column]}" is not a finite number'
        elif fields[2] in (documents := queries.setdefault(fields[0], {})):
            problem = f'query "{fields[0]}" lists document "{fields[2]}" twice'
        else:
            documents[fields[2]] = value
            continue
        raise DataError(f"{name}, line {number}: {problem}.")
    return queries


def _load(source: Any, name: str, options: Options, layout: tuple[str, ...], what: str) -> Input:
    if is_path(source):
        lines, notes = read_lines(source, options)
        queries = _parse(lines, name, layout, what)
        return Input(name, list(queries.values()), list(queries), "query", notes)
    if not isinstance(source, Mapping):
        raise DataError(f"{name} must be {{query: {{document: {what}}}}}, or a TREC file's path.")
    data = Input(name, [], list(map(str, source)), "query")
    for position, documents in enumerate(source.values()):
        if not isinstance(documents, Mapping):
            data.fail(position, f"expected {{document: {what}}}.")
        numbers = {str(document): _number(value) for document, value in documents.items()}
        if not all(map(math.isfinite, numbers.values())):
            odd = next(key for key, value in numbers.items() if not math.isfinite(value))
            data.fail(position, f'the {what} of document "{odd}" is not a finite number.')
        data.units.append(numbers)
    return data


def load_judgements(source: Any, name: str, options: Options) -> Input:
    return _load(source, name, options, _JUDGEMENT, "grade")


def _ranked(scores: dict[str, float]) -> list[str]:
    """Best first. trec_eval holds scores in single precision, so that decides which are equal."""
    with np.errstate(over="ignore"):
        rounded = np.array([*scores.values()], np.float32).tolist()
    return [document for _, document in sorted(zip(rounded, scores, strict=True), reverse=True)]


def load_run(source: Any, name: str, options: Options) -> Input:
    data = _load(source, name, options, _RESULT, "score")
    return replace(data, units=[*map(_ranked, data.units)])


def pair(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    if not options.all_judged:
        advice = "With --all-judged, unanswered queries score 0 and unjudged ones are left out."
        return Paired(truth.units, aligned(truth, output, advice).units)
    answers = dict(zip(output.ids or (), output.units, strict=True))
    judged = set(truth.ids or ())
    note = (
        f"{output.name}: {len(judged - set(answers)):,} judged queries have no results and score "
        f"0, and {len(set(answers) - judged):,} unjudged queries are left out."
    )
    return Paired(truth.units, [answers.get(query, []) for query in truth.ids or ()], (note,))
