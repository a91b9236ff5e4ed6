"""Templates: `{{name}}` and `{{name | filter}}`, and nothing else. They substitute text and can run nothing."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .. import limits
from ..definition.document import Key, Mistake
from ..errors import suggest
from ..sources import name_key, parse_list

_FIELD = re.compile(r"\{\{([^{}]*)\}\}")
# In a prompt, braces around anything with a quotation mark or a colon in it are text, as in an example of JSON.
_FIELD_OF_A_PROMPT = re.compile(r"""\{\{([^{}"':\n]+)\}\}""")
SINGLE_BRACES = re.compile(r"\{ *(\w[\w -]*)\}")
# Text before and after an empty field that leaves no use for the space on its other side.
_OPEN = re.compile(r"""(^|[\s(\[\u201c]|(^|\s)["'])\Z""")
_CLOSE = re.compile(r"""[,.;:!?)\]\u201d\n]|["'](\W|$)""")
_CASE: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "capitalize": lambda text: text[:1].upper() + text[1:],
    "uncapitalize": lambda text: text if re.match(r"I\b", text) else text[:1].lower() + text[1:],
}
BORROWED = "from_another_item"
TURNS = "turns"
_FILTERS = (*_CASE, "optional", "list", BORROWED)

Span = tuple[int, int]


class Rendered(NamedTuple):
    text: str
    spans: dict[str, list[Span]]
    """Where each name was put. No more than two places are kept, which is enough to tell that it is not one."""


class Field(NamedTuple):
    name: str
    filters: tuple[str, ...]


class Unrenderable(Exception):
    """A row does not fit the template. The caller adds which row."""


class Template:
    def __init__(self, source: str, key: Key, *, is_prompt: bool = False) -> None:
        """In a prompt, braces that make no field are kept as text."""
        self.key = key
        self._filters = (*_FILTERS, TURNS) if is_prompt else _FILTERS
        if len(source) > limits.STIMULUS_CHARACTERS:
            raise Mistake(key, f"the template is over {limits.STIMULUS_CHARACTERS:,} characters long.")
        pieces = (_FIELD_OF_A_PROMPT if is_prompt else _FIELD).split(source)
        self.literals = pieces[::2]
        if not is_prompt:
            self._refuse_other_braces()
        self.fields = [self._field(piece) for piece in pieces[1::2]]

    def _refuse_other_braces(self) -> None:
        key = self.key
        for literal in self.literals:
            if "{%" in literal:
                raise Mistake(key, "templates have no {% ... %} statements. Use `conditions` to vary the text.")
            if "{{" in literal or "}}" in literal:
                raise Mistake(key, "unbalanced braces. Write a field as {{name}}.")
            single = SINGLE_BRACES.search(literal)
            if single:
                raise Mistake(key, f"a field needs double braces: {{{{{single[1].strip()}}}}}.")

    def _field(self, written: str) -> Field:
        name, *filters = map(name_key, written.split("|"))
        for used in filters:
            if used not in self._filters:
                raise Mistake(self.key, f"unknown filter '{used}'. {suggest(used, self._filters)}")
        return Field(name, tuple(filters))

    def render(self, look_up: Callable[[Field], Rendered]) -> Rendered:
        """A field that is empty takes a neighbouring space with it."""
        text = self.literals[0]
        spans: dict[str, list[Span]] = {}
        for field, literal in zip(self.fields, self.literals[1:], strict=True):
            value, inner = look_up(field)
            if field.filters:
                value, inner = _filtered(field, value, inner)
            start = len(text)
            for name, places in (*inner.items(), (field.name, [(0, len(value))])):
                found = spans.setdefault(name, [])
                if len(found) < 2:
                    found += [(start + low, start + high) for low, high in places]
            if not value and literal.startswith(" ") and _OPEN.search(text[-2:]):
                literal = literal[1:]
            elif not value and _CLOSE.match(literal):
                text = text.removesuffix(" ")
            text += value + literal
            if len(text) > limits.STIMULUS_CHARACTERS:
                raise Unrenderable(f"the text is over {limits.STIMULUS_CHARACTERS:,} characters long.")
        ends_with_empty_field = self.fields and not value and not literal
        if ends_with_empty_field:
            text = text.removesuffix(" ")
        return Rendered(text, spans)


def _filtered(field: Field, value: str, spans: dict[str, list[Span]]) -> Rendered:
    for name in field.filters:
        if name in _CASE:
            change = _CASE[name]
            # A change of case can change the length, as from ß to SS.
            moved = {}
            for inner, places in spans.items():
                moved[inner] = [(len(change(value[:low])), len(change(value[:high]))) for low, high in places]
            spans = moved
            value = change(value)
        elif name == "list" and value.startswith("["):
            members = parse_list(value)
            if members is None:
                raise Unrenderable(f"""'{field.name}' is not a list like ["Hi.", "Hello."].""")
            value = "\n".join(members)
    return Rendered(value, spans)
