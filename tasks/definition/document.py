"""Read YAML as plain text, lists and mappings, and remember where each value stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from .. import limits
from ..errors import TaskError

Key = tuple[str | int, ...]


class Mistake(Exception):
    """Something wrong at a key of a file. `Document.error` adds the file and the line."""

    def __init__(self, key: Key, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclass
class Document:
    path: Path
    content: dict[str, Any] = field(default_factory=dict)
    places: dict[Key, tuple[Path, int]] = field(default_factory=dict)

    def place(self, key: Key) -> tuple[Path, int]:
        """The file and line of a key, or of the nearest key around it that is written down."""
        for length in range(len(key), 0, -1):
            if key[:length] in self.places:
                return self.places[key[:length]]
        return self.path, 1

    def error(self, key: Key, cause: object) -> TaskError:
        path, line = self.place(key)
        return TaskError(f"{path}, line {line}: {cause}")


def read_document(path: Path) -> Document:
    """Every scalar stays text, so `No`, `null` and `007` mean what they say. Only nothing or `~` is None."""
    try:
        with path.open("rb") as file:
            raw = file.read(limits.TASK_FILE_BYTES + 1)
        if len(raw) > limits.TASK_FILE_BYTES:
            raise TaskError(f"{path} is over {limits.TASK_FILE_BYTES:,} bytes. Keep the stimuli in a data file.")
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise TaskError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise TaskError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    return parse_document(path, text)


def parse_document(path: Path, text: str) -> Document:
    pasted = _PASTED_SPACE.search(text)
    if pasted:
        line = text.count("\n", 0, pasted.end()) + 1
        raise TaskError(f"{path}, line {line}: a non-breaking space stands before or after the key. Retype the spaces.")
    try:
        return _DocumentBuilder(path, text).document()
    except MarkedYAMLError as error:
        raise _syntax_error(path, text.split("\n"), error) from None
    except (YAMLError, AssertionError, OverflowError) as error:  # The parser has the last two for rare input.
        raise TaskError(f"{path} is not YAML: {str(error).splitlines()[0]}.") from None


_PASTED_SPACE = re.compile(r"^ *(\w+:)?\xa0", re.MULTILINE)
_QUOTE_TEMPLATES = "A value that starts with {{ needs quotes around it, as in '{{word}}'."


_IN_CURLY_QUOTES = re.compile("[\u2018\u201a][^\u2018]*[\u2018\u2019]|[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]")


def _syntax_error(path: Path, lines: list[str], error: MarkedYAMLError) -> TaskError:
    unclosed = re.search("quoted scalar|flow|simple key", error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    number = min(mark.line, len(lines) - 1)
    line = lines[number]
    if "\t" in line:
        advice = "YAML does not allow tabs here. Indent with spaces."
    elif re.search("[:,] +[\u2018\u201c]", line):
        advice = "YAML's quotes are the straight ones, ' and \". Replace the curly ones."
    elif "escape" in (error.problem or ""):
        advice = "Inside double quotes a backslash starts an escape. Use single quotes, or / in a path."
    elif unclosed and unclosed[0] == "simple key":
        advice = "A key needs a colon and a space after it."
    elif unclosed:
        advice = "A quote or bracket opened here is not closed. Text with a comma or colon in it needs quotes."
    elif re.search(r": +['\"]", line):
        advice = "Check the indentation and quotes: inside '...' write an apostrophe twice, as in 'didn''t'."
    elif line.count(": ") > 1:
        advice = "Text with a colon in it needs quotes around it."
    else:
        advice = "Check the indentation here, and that the key above has a colon and a space after it."
    return TaskError(f"{path}, line {number + 1}: this is not valid YAML ({error.problem}). {advice}")


class _DocumentBuilder:
    """Builds values from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, path: Path, text: str) -> None:
        self._document = Document(path)
        self._events: Iterator[Any] = YAML(typ="base", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._aliases = 0
        self._values = 0
        self._characters = 0

    def document(self) -> Document:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                content = self._value(event, ())
                if content is not None and (self._document.content or not isinstance(content, dict)):
                    raise self._error(event, "expected one mapping of keys, such as `name: my_task`.")
                self._document.content = content or self._document.content
        if not self._document.content:
            raise TaskError(f"{self._document.path} is empty. `rejoinder tasks new NAME` writes an example.")
        return self._document

    def _error(self, event: Any, cause: str) -> TaskError:
        return TaskError(f"{self._document.path}, line {event.start_mark.line + 1}: {cause}")

    def _count(self, event: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > limits.YAML_VALUES or self._characters > limits.TASK_FILE_BYTES:
            raise self._error(
                event, f"over {limits.YAML_VALUES:,} values or {limits.TASK_FILE_BYTES:,} characters, counting aliases."
            )

    def _value(self, event: Any, key: Key) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(event)
        if len(key) >= limits.YAML_DEPTH:
            raise self._error(event, f"nested more than {limits.YAML_DEPTH} levels deep.")
        if event.tag:
            raise self._error(event, "YAML tags (`!...`) are not allowed. Put text that starts with ! in quotes.")
        values_before = self._values
        characters_before = self._characters
        self._count(event, 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, events.ScalarEvent):
            value = event.value if event.style else self._unquoted(event)
            if event.style == "|" and len(key) == 1:
                # A mistake in a query has a line of its own. `start_mark` counts from 0, and is on the line above.
                for line in range(value.count("\n") + 1):
                    self._document.places[(*key, line)] = (self._document.path, event.start_mark.line + 2 + line)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._placed(child, child, (*key, index)) for index, child in enumerate(self._children())]
        else:
            value = self._mapping(key)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - values_before, self._characters - characters_before)
        return value

    def _unquoted(self, event: Any) -> str | None:
        if _IN_CURLY_QUOTES.fullmatch(event.value):
            raise self._error(
                event, "curly quotes would become part of the text. Use straight ones, in their place or around them."
            )
        return None if event.value in ("", "~") else str(event.value)

    def _alias(self, event: Any) -> Any:
        self._aliases += 1
        if self._aliases > limits.YAML_ALIASES:
            raise self._error(event, f"more than {limits.YAML_ALIASES} aliases.")
        if event.anchor not in self._anchors:
            raise self._error(event, f"*{event.anchor} is not defined above. Put text that starts with * in quotes.")
        value, values, characters = self._anchors[event.anchor]
        self._count(event, values, characters)
        return value

    def _children(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                return
            yield event

    def _mapping(self, key: Key) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for name in self._children():
            if not isinstance(name, events.ScalarEvent):
                raise self._error(name, f"expected a key. {_QUOTE_TEMPLATES}")
            if name.value == "<<":
                raise self._error(name, "merge keys (`<<`) are not supported. Share keys through `extends`.")
            if name.value in mapping:
                first = self._document.places[(*key, name.value)][1]
                raise self._error(name, f"'{name.value}' is given twice, here and on line {first}. Keep one.")
            mapping[name.value] = self._placed(name, next(self._events), (*key, name.value))
        return mapping

    def _placed(self, marker: Any, event: Any, key: Key) -> Any:
        self._document.places[key] = (self._document.path, marker.start_mark.line + 1)
        return self._value(event, key)
