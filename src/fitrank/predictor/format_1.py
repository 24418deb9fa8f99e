"""Format 1 held a library's live objects, in skops' layout. Their numbers are read as plain data.

No class is imported and no object is made, so it does not matter which scikit-learn is installed.
"""

import json
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from fitrank.predictor.member import FittedMember
lazy from fitrank.models import Attributes, Call, stored_pipeline

SCHEMA = "schema.json"
_KEYS = frozendict(int=int, int64=int, float=float, float64=float, bool=lambda key: key == "true")


def migrated_card(card: dict[str, Any]) -> dict[str, Any]:
    if "spread" not in card:
        return card
    intervals, expectations = card["spread"], card["expectations"] or {}
    return card | {
        "intervals": intervals
        and intervals | {"least": 0 if intervals["never_negative"] else None},
        "weight": expectations.get("weight"),
        "group": expectations.get("group"),
        "time": next((n for n, p in card["profile"].items() if p["untested"] == "the time"), None),
    }


def migrated_member(archive: ZipFile) -> FittedMember:
    """Raises NoStoredForm for a user's own estimator."""
    parts = _read(json.loads(archive.read(SCHEMA)), archive)
    if trees := parts.get("trees"):
        # The trees of an ensemble were packed into a few long arrays.
        ends = np.cumsum(trees["sizes"])[:-1]
        each = zip(np.split(trees["nodes"], ends), np.split(trees["values"], ends), strict=True)
        parts["pipeline"].steps[-1][1].estimators_ = [
            Attributes("", {"tree_": Attributes("", {"nodes": nodes, "values": values})})
            for nodes, values in each
        ]
    return FittedMember(
        parts["classes"], parts["present"], stored=stored_pipeline(parts["pipeline"])
    )


def _read(node: dict[str, Any], archive: ZipFile) -> Any:
    content: Any = node.get("content")
    path = f"{node['__module__']}.{node['__class__']}"
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(content)
        case "ListNode":
            return [_read(each, archive) for each in content]
        case "TupleNode":
            return tuple(_read(each, archive) for each in content)
        case "DictNode":
            kinds = (_KEYS.get(each["__class__"], str) for each in node["key_types"]["content"])
            pairs = zip(kinds, content.items(), strict=False)
            return {kind(key): _read(each, archive) for kind, (key, each) in pairs}
        case "SliceNode":
            return slice(content["start"], content["stop"], content["step"])
        case "NdArrayNode" if node["type"] == "numpy":
            return np.load(BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
        case "NdArrayNode":
            cells = [_read(each, archive) for each in content]
            shape = _read(node["shape"], archive)
            return np.fromiter(cells, object) if len(shape) == 1 else np.array(cells, object)
        case "BytearrayNode" | "BytesNode":
            return archive.read(node["file"])
        case "TypeNode" | "FunctionNode":
            return Call(path, None)
        case "ObjectNode" | "TreeNode" if content and content["__loader__"] == "DictNode":
            return Attributes(path, _read(content, archive))
    return Attributes(path, {})
