"""Any text as LaTeX, BibTeX or Markdown that prints that text and does nothing else."""

import re
import unicodedata
from itertools import groupby

from .pages import printable

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&$#@:]|(?<=www)\.")

_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # At the start of a table's row, these would be read as options of the line break before it.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': "{''}",
    "\N{LEFT DOUBLE QUOTATION MARK}": "{``}",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "{''}",
    "\N{LEFT SINGLE QUOTATION MARK}": "{`}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{MINUS SIGN}": "$-$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"{\i}",
    "…": r"\ldots{}",
    "†": r"$\dagger$",
    "¿": r"\textquestiondown{}",
    "¡": r"\textexclamdown{}",
    "ß": r"{\ss}",
    "æ": r"{\ae}",
    "Æ": r"{\AE}",
    "œ": r"{\oe}",
    "Œ": r"{\OE}",
    "ø": r"{\o}",
    "Ø": r"{\O}",
    "ł": r"{\l}",
    "Ł": r"{\L}",
}
_LATEX_ACCENTS = {
    "\u0300": r"\`",
    "\u0301": r"\'",
    "\u0302": r"\^",
    "\u0303": r"\~",
    "\u0304": r"\=",
    "\u0306": r"\u",
    "\u0307": r"\.",
    "\u0308": r"\"",
    "\u030a": r"\r",
    "\u030b": r"\H",
    "\u030c": r"\v",
    "\u0323": r"\d",
    "\u0327": r"\c",
    "\u0328": r"\fontencoding{T1}\selectfont\k",
}


def markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def without_html(text: str) -> str:
    """Plain text that may be pasted into Markdown: only what would open a tag or a link there gets a backslash."""
    return re.sub(r"(\\*)(<(?=[A-Za-z/!?])|(?<=\])\()", r"\1\1\\\2", printable(text))


def latex(text: str) -> str:
    """It needs no package. A script that pdfLaTeX lacks stays itself in XeLaTeX and LuaLaTeX."""
    text = unicodedata.normalize("NFC", printable(text))
    text = re.sub(r'(?<![^\s(])"', "\N{LEFT DOUBLE QUOTATION MARK}", text)
    parts = []
    for is_known, group in groupby(text, lambda character: _in_latex(character) is not None):
        characters = "".join(group)
        if is_known:
            parts += [str(_in_latex(character)) for character in characters]
        else:
            numbers = " ".join(f"U+{ord(character):04X}" for character in characters)
            parts.append(rf"\ifdefined\Umathchar {characters}\else {numbers}\fi{{}}")
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", "".join(parts))


def bibtex(text: str) -> str:
    """BibTeX counts a field's braces, escaped or not. Pasted into Markdown, `](` would make a link."""
    return latex(text).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}").replace("](", "]{}(")


def _in_latex(character: str) -> str | None:
    if character.isascii() or character in _LATEX_SIGNS:
        return _LATEX_SIGNS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and all(accent in _LATEX_ACCENTS for accent in accents)):
        return None
    for accent in accents:
        letter = f"{{{_LATEX_ACCENTS[accent]}{{{letter}}}}}"
    return letter
