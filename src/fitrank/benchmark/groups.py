"""What the groups of `preprocessing` ask of the columns."""

from collections.abc import Collection, Mapping, Sequence

from fitrank.config import Config, Group, Problems, Step
from fitrank.errors import nearest
from fitrank.tables import Table


def group_problems(config: Config, names: Sequence[str], features: Sequence[str]) -> Problems:
    problems: Problems = []
    for title, group in groups_of(config).items():
        for index, name in enumerate(group.columns):
            path = ("preprocessing", title, "columns", index)
            if name not in names:
                problems.append((path, f'There is no column "{name}". {nearest(name, names)}'))
            elif name not in features:
                problems.append((path, f'"{name}" is not a feature, so it cannot be prepared.'))
    return problems


def codes_used_as_numbers(config: Config, table: Table) -> list[str]:
    """Columns such as 020, 030, kept as text for their zeros, that the steps treat as numbers."""
    if config.preprocessing == "auto":
        return []
    data = config.data
    settled = {*data.types, *data.exclude, data.target, data.group, data.fold}
    text = [c.name for c in table.columns if c.kind == "text" and c.name not in settled]
    used = [name for name in text if data.features == "all" or name in data.features]
    labels = {
        n: table.frame[n].cat.categories for n in must_be_numbers(used, groups_of(config).values())
    }
    return [
        name
        for name, each in labels.items()
        if each.str.fullmatch(r"[0-9]{1,15}").all() and each.str.match(r"0[0-9]").any()
    ]


def groups_of(config: Config) -> Mapping[str, Group]:
    return config.preprocessing if isinstance(config.preprocessing, dict) else {}


def must_be_numbers(names: Sequence[str], groups: Collection[Group]) -> list[str]:
    """Those that reach a model, or a step that computes, without having been encoded."""
    prepared = {name for group in groups for name in group.columns}
    raw = {name for group in groups if not _encodes_first(group.steps) for name in group.columns}
    return [name for name in names if name in raw or name not in prepared]


def _encodes_first(steps: Sequence[Step]) -> bool:
    for step in steps:
        if step.options.get("strategy") not in ("most_frequent", "constant"):
            return step.name == "encoder"
    return False
