"""From a configuration back to YAML."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from fitrank.config.schema import Config
from fitrank.config.shorthand import write_estimator
from fitrank.config.values import as_list, plain


def dump_config(config: Config) -> str:
    """YAML that loads back as the same configuration. An estimator object becomes its class."""
    data = config.model_dump(by_alias=True, exclude_none=True, warnings=False)
    for model, written in zip(config.models or (), data.get("models", ()), strict=True):
        if model.estimator is not None:
            written.pop("name", None)
            written["class"], params = write_estimator(model.estimator)
            grids = [params | grid for grid in as_list(written.get("params", {}))]
            written["params"] = grids if len(grids) > 1 else grids[0]
    return to_yaml({key: section for key, section in data.items() if section or key != "decision"})


class _Representer(SafeRepresenter):
    def represent_text(self, text: str) -> Any:
        # Unquoted, the reader would take these for a typist's quotes and spacing.
        odd = not text.isprintable() or text.startswith(tuple("“”„‘’"))
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if odd else None)


_Representer.add_representer(str, _Representer.represent_text)


def to_yaml(data: Any, inline: bool = False) -> str:
    """Plain values as YAML. Any other object is written as its repr, for the record."""
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.default_flow_style, yaml.width = inline, 1_000_000
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.Representer = _Representer
    yaml.indent(mapping=2, sequence=4, offset=0 if inline else 2)
    data = _writable(plain(data))
    if not isinstance(data, dict | list):
        return to_yaml([data], inline=True)[1:-1]
    yaml.dump(data, stream)
    return stream.getvalue().strip() if inline else stream.getvalue()


def _writable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_writable(key): _writable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return value if type(value) in (str, int, float, bool, type(None)) else repr(value)
