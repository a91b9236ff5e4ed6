"""Text on its way in and out of the command line, whatever the system's encoding."""

import io
import sys
from collections.abc import Sequence


def make_output_utf8() -> None:
    """A pipe or a file gets UTF-8. A terminal keeps its own encoding, and spells out what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def check_arguments(arguments: Sequence[str]) -> None:
    """Python keeps bytes that it cannot decode as lone surrogates, which no tokenizer or result can hold."""
    for argument in arguments:
        try:
            argument.encode()
        except UnicodeEncodeError:
            shown = argument.encode(errors="surrogateescape").decode(errors="backslashreplace")
            sys.exit(f"Error: The argument '{shown}' is not UTF-8 text. Rename the file, or set PYTHONUTF8=1.")
