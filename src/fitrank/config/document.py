"""YAML 1.2 text to plain values, remembering each one's line and spelling."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from ruamel.yaml import YAML, AliasEvent, MappingNode, Node, ScalarNode
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from fitrank.errors import ConfigError
from fitrank.tables import hide_passwords

type KeyPath = tuple[Any, ...]
Problems = list[tuple[KeyPath, str]]

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 20_000
"""Counted with every alias expanded."""

_WORDS = frozendict(
    dict.fromkeys(["", "~", "null", "Null", "NULL"])
    | dict.fromkeys(["true", "True", "TRUE"], True)
    | dict.fromkeys(["false", "False", "FALSE"], False)
)
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SPECIAL = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_SPACING = re.compile(
    r"""(?P<quoted>"[^"\n]*"|'[^'\n]*')"""
    r"|(?P<indent>^(?:[ \t\xa0]|-(?=[ \t\xa0]))+)"
    r"|(?<=[:,])[\t\xa0]+"
    r"|(?<![\t\xa0])[\t\xa0]++(?=#|\r?$)",
    re.MULTILINE,
)
_CURLY_QUOTES = re.compile("[“”„‘’](.*)[“”‘’]")


class Problem(NamedTuple):
    """What is wrong with the value at a path of keys and list positions."""

    key_path: KeyPath
    message: str


@dataclass
class Document:
    """`spellings` lets a key that wants text have the 007 that was typed, and not the number 7."""

    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    spellings: dict[KeyPath, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def parse(text: str, name: str) -> Document:
    """Read one document. No tag is honoured, so reading builds nothing but plain values."""
    # Among tabs alone, two spaces line up with a list's dash. Among spaces, a tab looks like four.
    likely, other = (4, 2) if "\n " in text else (2, 4)
    try:
        return _parse(_with_spaces(text, likely), name)
    except ConfigError:
        if not re.search(r"(?m)^ *\t", text):
            raise
        return _parse(_with_spaces(text, other), name)


def _with_spaces(text: str, tab: int) -> str:
    """Editors space a line with tabs, and web pages with no-break spaces. YAML takes neither."""

    def spaces(found: re.Match[str]) -> str:
        if found["indent"]:
            return re.sub(r"-\s", "- ", found[0]).expandtabs(tab).replace("\xa0", " ")
        return found["quoted"] or " "

    return _SPACING.sub(spaces, text)


def _parse(text: str, name: str) -> Document:
    yaml = YAML(typ="base", pure=True)
    reader = _Reader(yaml, name)
    try:
        for node in yaml.compose_all(text):
            reader.add_document(node)
    except MarkedYAMLError as error:
        raise ConfigError(_syntax_message(error, text, name)) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(f"{name}:{line}  This line holds a control character.") from None
    except (AssertionError, ValueError, OverflowError) as error:
        # The parser's own checks on a %YAML directive, and on an escape beyond Unicode.
        raise ConfigError(f"{name}:{reader.line}  This is not valid YAML: {error}.") from None
    return reader.document


def _syntax_message(error: MarkedYAMLError, text: str, name: str) -> str:
    problem, context, mark = error.problem or "", error.context or "", error.problem_mark
    hint = "Check that the keys of a section line up, and that a space follows each colon."
    if "escape" in problem:
        hint = "Inside double quotes a backslash is special. Use single quotes, or slashes."
    elif "flow" in context or "quoted" in context:
        hint, mark = "Check that each bracket and quote is closed.", error.context_mark or mark
    elif "simple key" in context:
        mark = error.context_mark
    elif "cannot start any token" in problem or "alias" in context:
        hint = "Put quotes around a value that starts with a sign such as %, @ or *."
    lines = text.splitlines() or [""]
    number = min(mark.line if mark else 0, len(lines) - 1)
    shown = hide_passwords(lines[number].strip())[:100]
    return f"{name}:{number + 1}  This is not valid YAML: {problem}.\n    {shown}\n{hint}"


def _scalar(text: str) -> Any:
    """An unquoted value by YAML 1.2's core schema: `no` and dates are text, 1e-3 is a number."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _SPECIAL.fullmatch(text):
        return float(text.replace(".", ""))
    return quoted[1] if (quoted := _CURLY_QUOTES.fullmatch(text)) else text


class _Reader(Composer):
    """Stops ruamel at a limit before the cost is paid, and turns its nodes into plain values."""

    def __init__(self, yaml: YAML, name: str) -> None:
        super().__init__(yaml)
        self.name, self.document, self.warn_double_anchors = name, Document(), False
        self.line, self.n_nodes, self.n_values = 1, 0, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        self.line, self.n_nodes = event.start_mark.line + 1, self.n_nodes + 1
        self.check_size(self.depth, self.n_nodes // 2)
        if isinstance(event, AliasEvent):
            if event.anchor not in self.anchors or not self.anchors[event.anchor].end_mark:
                self.refuse(f"*{event.anchor} names no &anchor above. If it is text, quote it.")
        elif event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            self.refuse(f"Tags such as {event.tag} are not read. Write a plain value.")
        elif event.tag and hasattr(event, "style"):
            event.style = '"'
        return super().compose_node(parent, index)

    def refuse(self, message: str) -> NoReturn:
        raise ConfigError(f"{self.name}:{self.line}  {message}")

    def check_size(self, depth: int, n_values: int) -> None:
        if depth > MAX_DEPTH:
            self.refuse(f"This is nested deeper than the limit of {MAX_DEPTH} levels.")
        if n_values > MAX_VALUES:
            self.refuse(f"The file, with its aliases, is over the limit of {MAX_VALUES:,} values.")

    def add_document(self, node: Node) -> None:
        if self.document.data is None:
            self.document.data = self.value(node, ())
        elif not isinstance(node, ScalarNode) or self.value(node, ()) is not None:
            self.line = node.start_mark.line + 1
            self.refuse("A second document starts here. Remove the --- above it.")

    def value(self, node: Node, path: KeyPath) -> Any:
        self.line = self.document.lines.setdefault(path, node.start_mark.line + 1)
        self.n_values += 1 + (len(node.value) // 100 if isinstance(node, ScalarNode) else 0)
        self.check_size(len(path), self.n_values)
        if isinstance(node, ScalarNode):
            self.document.spellings[path] = node.value
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, MappingNode):
            return self.mapping(node, path)
        return [self.value(item, (*path, at)) for at, item in enumerate(node.value)]

    def mapping(self, node: MappingNode, path: KeyPath) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        merged: dict[Any, Any] = {}
        for word, item in node.value:
            self.line = word.start_mark.line + 1
            if not isinstance(word, ScalarNode):
                self.refuse("A key must be a word, and not a list or a mapping.")
            key = word.value if word.style else _scalar(word.value)
            if not isinstance(key, str) and str(key) != word.value:
                key = word.value
            if key in own:
                first = self.document.lines[*path, key]
                message = f"This key is also on line {first}. Keep one, or merge the two."
                self.document.problems.append(Problem((*path, key), message))
            self.document.lines[*path, key] = self.line
            value = self.value(item, (*path, key))
            if key != "<<" or word.style:
                both = isinstance(own.get(key), dict) and isinstance(value, dict)
                own[key] = own[key] | value if both else value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    self.refuse("<< merges a mapping, as in <<: *name.")
                merged = part | merged
        return merged | own
