"""The OpenAPI description of a model's rows and answers."""

from typing import Any

from fitrank.predictor import Extras, Model
from fitrank.tables import Column, spell

type Schema = dict[str, Any]

_EXAMPLES = 20


def describe_predict(model: Model, extras: Extras, warning_header: str) -> Schema:
    columns = model.card.columns
    row = {
        "type": "object",
        "required": [column.name for column in columns],
        "properties": {column.name: _cell(column) for column in columns},
    }
    refusal = _json({"type": "object", "properties": {"detail": {"type": "string"}}})
    warning = {"description": "A JSON list of signs that rows were misread.", "schema": {}}
    count = {"type": "integer", "minimum": 0, "default": extras.reasons}
    parameters = [_parameter("reasons", count)]
    if model.card.intervals:
        level = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
        parameters.append(_parameter("interval", level))
    return {
        "parameters": parameters,
        "requestBody": {"required": True, **_json({"type": "array", "items": row})},
        "responses": {
            "200": {
                "description": "An answer for each row, in order.",
                "headers": {warning_header: warning},
                **_json({"type": "array", "items": _answer(model)}),
            },
            "413": {"description": "The body is too large.", **refusal},
            "422": {"description": "A row or a parameter cannot be used.", **refusal},
        },
    }


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _parameter(name: str, schema: Schema) -> Schema:
    return {"name": name, "in": "query", "required": False, "schema": schema}


def _cell(column: Column) -> Schema:
    """Any cell may be text, which is read as it would be in a file. Null is a gap."""
    if column.kind == "date":
        return {"type": ["string", "null"], "description": "A date, such as 2025-01-31T08:30."}
    if column.kind == "number":
        return {"type": ["number", "string", "boolean", "null"], "description": "A number."}
    kinds = ["string", "number", "boolean", "null"]
    return {"type": kinds, "description": "Text.", "examples": list(column.labels[:_EXAMPLES])}


def _answer(model: Model) -> Schema:
    number, classes = {"type": "number"}, model.classes
    properties: Schema = {"prediction": number if classes is None else {"enum": _labels(model)}}
    properties |= dict.fromkeys(model.probability_columns, number)
    required = list(properties)
    if model.card.intervals:
        properties |= {"low": number, "high": number}
    reasons = {"enum": [column.name for column in model.card.inputs]}
    return {
        "type": "object",
        "required": required,
        "properties": properties,
        "patternProperties": {r"^reason_\d+$": reasons, r"^effect_\d+$": number},
    }


def _labels(model: Model) -> list[Any]:
    labels = [] if model.labels is None else model.labels.tolist()
    return [each if isinstance(each, str | int | float) else spell(each) for each in labels]
