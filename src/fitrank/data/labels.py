"""Finding classes, and naming them in messages. Plain Python, so any command can afford it."""

from collections.abc import Sequence

from fitrank.errors import ConfigError

# Negative first. For any other pair, a guess would silently score the wrong class.
_OBVIOUS: list[tuple[str | float, str | float]] = [
    (0, 1),
    (-1, 1),
    ("false", "true"),
    ("no", "yes"),
]


def _plain(label: object) -> str | float:
    """The label without its spelling: "YES" is "yes", and "1.0" is 1."""
    word = str(label).strip().casefold()
    try:
        return float(word)
    except ValueError:
        return word


def find_label(label: object, classes: Sequence[object]) -> int | None:
    """The position of the one class that `label` names, whatever its letter case or type."""
    for spell in (str, _plain):
        found = [code for code, each in enumerate(classes) if spell(each) == spell(label)]
        if len(found) == 1:
            return found[0]
    return None


def positive_class(
    classes: Sequence[object], positive: object = None, counts: Sequence[int] | None = None
) -> int | None:
    """The position of the positive class: the one named, or the obvious one, or None."""
    if positive is None:
        words = [_plain(label) for label in classes] if len(classes) == 2 else []
        return next((words.index(pair[1]) for pair in _OBVIOUS if set(pair) == set(words)), None)
    found = find_label(positive, classes)
    if found is None:
        raise ConfigError(
            f'The positive class "{positive}" is not one of the classes: '
            f"{list_classes(classes, counts)}."
        )
    if len(classes) > 2:
        raise ConfigError(
            f"A positive class is one of two, and there are {len(classes):,} classes: "
            f"{list_classes(classes, counts)}. Leave it out, and use a metric such as f1_macro."
        )
    return found


def completed(label: object, positive: object = None) -> list[object]:
    """A lone class, and after it the other of its pair, if that is named or obvious."""
    if positive is not None and find_label(positive, [label]) is None:
        return [label, positive]
    word = _plain(label)
    return [label, *(pair[pair[0] == word] for pair in _OBVIOUS if word in pair)][:2]


def list_classes(classes: Sequence[object], counts: Sequence[int] | None = None) -> str:
    """The first few classes as a message shows them."""
    shown = [f'"{label}"' for label in classes[:10]]
    if counts is not None:
        shown = [f"{label} ({row_count(n)})" for label, n in zip(shown, counts, strict=False)]
    return ", ".join(shown) + (f" and {len(classes) - 10:,} more" if len(classes) > 10 else "")


def row_count(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
