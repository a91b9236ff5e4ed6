"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import logging
import os
import sys
import warnings
from importlib.metadata import version
from typing import Annotated, Any

import typer

from . import board, crosscheck, data, export, paper, report, run, score, tasks, train
from .encoding import check_arguments, make_output_utf8

app = typer.Typer(
    help="Does a language model expect the next turn of a conversation the way people do?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(run.app)
app.add_typer(score.app)
app.add_typer(export.app)
app.add_typer(crosscheck.app)
app.add_typer(report.app)
app.add_typer(paper.app)
app.add_typer(board.app)
app.add_typer(train.app)
app.add_typer(tasks.app, name="tasks")
app.add_typer(data.app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rejoinder {version('rejoinder')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    make_output_utf8()
    check_arguments(sys.argv[1:])
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rejoinder").setLevel(logging.INFO)
    warnings.showwarning = _show_warning
    try:
        app(prog_name="rejoinder")
    except (ValueError, OSError) as error:
        from ..errors import USER_ERRORS, explain

        if not isinstance(error, USER_ERRORS):
            raise
        sys.exit(f"Error: {explain(error)}")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
