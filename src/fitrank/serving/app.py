"""The routes. Rows are read by `tables`, as `predict` reads them, and not by a pydantic model."""

import json
import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from fitrank.errors import FitRankError
from fitrank.predictor import Doubt, Extras, Model, Refused
from fitrank.serving.schema import describe_predict
from fitrank.tables import Text, Values, match_names, quoted, spell
from fitrank.version import __version__

MOST_BYTES = 10_000_000
_WARNINGS = "FitRank-Warnings"
_MOST_WARNINGS = 5
# Handing a request to a thread takes longer than answering so small a one.
_FEW_BYTES = 8_000

log = logging.getLogger("fitrank")


def make_app(model: Model, extras: Extras) -> FastAPI:
    """`extras` are what a request gets unless it asks for others."""
    card = model.card
    extras.check(card)
    # The pages of documentation load their scripts from another site.
    app = FastAPI(
        title=f"{card.label} for {card.target.name}",
        version=__version__,
        docs_url=None,
        redoc_url=None,
    )
    logged = set[str | None]()
    numbers = [each.name for each in card.inputs if each.kind == "number"]

    def answer(body: bytes, wanted: Extras) -> Response:
        if not (rows := _rows(body, model)):
            return Response("[]", media_type="application/json")
        values = model.typed(rows)
        added, _ = wanted.columns(model, values)
        cells = [
            [each.labels[code] for code in each.codes] if isinstance(each, Text) else each.tolist()
            for each in added.values()
        ]
        answers = [dict(zip(added, row, strict=True)) for row in zip(*cells, strict=True)]
        response = Response(json.dumps(answers, default=spell), media_type="application/json")
        if doubts := [*_taken_for_gaps(rows, values, numbers), *model.limits.doubts(values)]:
            response.headers[_WARNINGS] = json.dumps([str(d) for d in doubts[:_MOST_WARNINGS]])
            for doubt in doubts:
                if doubt.column not in logged:
                    log.warning("%s Later requests get this in their header only.", doubt)
                logged.add(doubt.column)
        return response

    @app.post("/predict", openapi_extra=describe_predict(model, extras, _WARNINGS))
    async def predict(request: Request) -> Response:
        """The model's answers for a list of rows."""
        try:
            body = await _body(request)
            wanted = _wanted(request.query_params, extras)
            wanted.check(card)
            if len(body) <= _FEW_BYTES and not wanted.reasons:
                return answer(body, wanted)
            return await run_in_threadpool(answer, body, wanted)
        except ClientDisconnect:
            return Response(status_code=400)
        except FitRankError as error:
            raise HTTPException(422, str(error).encode(errors="replace").decode()) from None

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "model": card.label, "target": card.target.name}

    return app


def _taken_for_gaps(
    rows: list[dict[str, Any]], values: Values, numbers: list[str]
) -> Iterator[Doubt]:
    """What `predict` has a note for: an infinity, a number too large to hold, or a mark."""
    for name in numbers:
        for number, (row, read) in enumerate(zip(rows, np.asarray(values[name]), strict=True)):
            if read != read and (sent := row[name]) not in (None, "") and sent == sent:
                yield Doubt(number, name, f"{quoted(str(sent))} was read as missing.")
                break


async def _body(request: Request) -> bytes:
    """A body that is too large is refused by its stated length, or else as soon as it shows."""
    size, parts = 0, []
    if int(request.headers.get("content-length", 0)) <= MOST_BYTES:
        async for part in request.stream():
            parts.append(part)
            if (size := size + len(part)) > MOST_BYTES:
                break
        else:
            return b"".join(parts)
    raise HTTPException(413, f"A body has at most {MOST_BYTES:,} bytes. Send fewer rows at a time.")


def _wanted(parameters: Mapping[str, str], default: Extras) -> Extras:
    if not parameters:
        return default
    try:
        if parameters.keys() - {"interval", "reasons"}:
            raise ValueError
        interval = float(parameters["interval"]) if "interval" in parameters else default.interval
        return Extras(interval, int(parameters.get("reasons", default.reasons)))
    except ValueError:
        raise FitRankError(
            "The parameters are interval, a level such as 0.9, and reasons, a whole number."
        ) from None


def _rows(body: bytes, model: Model) -> list[dict[str, Any]]:
    try:
        rows = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise FitRankError(f"The body is not JSON: {error}.") from None
    if not isinstance(rows, list):
        raise FitRankError('The body must be a list of rows, such as [{"column": 1}].')
    names = [column.name for column in model.card.columns]
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            raise Refused(number, None, 'a row is an object, such as {"column": 1}.')
        if not all(name in row for name in names):
            # A name may differ in its case or spacing, as in a file's header.
            row = rows[number] = dict(zip(match_names(list(row), names), row.values(), strict=True))
        for name in names:
            if name not in row:
                raise Refused(number, name, "the row lacks it. Send null for a missing value.")
            if isinstance(row[name], list | dict):
                raise Refused(number, name, "a cell is one value, and not a list or an object.")
        rows[number] = {name: row[name] for name in names}
    return rows
