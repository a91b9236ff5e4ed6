"""`rejoinder submit`, `verify` and `leaderboard`."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from . import options

if TYPE_CHECKING:
    from rejoinder.leaderboard.board import Answer, Refused, Verified

app = typer.Typer()
leaderboard = typer.Typer(help="Show a leaderboard, build its site, or start one of your own.", no_args_is_help=True)
app.add_typer(leaderboard, name="leaderboard")


@app.command()
def submit(
    result: Annotated[Path, Argument(help="A run's folder or its result.json.", show_default=False)],
    board: options.Board = None,
    name: Annotated[str | None, Option(help="What the board calls the model. By default, its own name.")] = None,
    trained_on: options.TrainedOn = None,
    replace: Annotated[bool, Option("--replace", help="Replace the entry of this checkpoint and options.")] = False,
    add: Annotated[bool, Option("--add", help="Add the run's tasks to that entry, which keeps its others.")] = False,
) -> None:
    """Verify a run and add it to the leaderboard."""
    from rejoinder.leaderboard import ResultError
    from rejoinder.leaderboard.board import draft, git_steps, printable

    if replace and add:
        raise typer.BadParameter("Give either --replace or --add.")
    with _printable_errors():
        entry = draft(result, board, replacing=replace, adding=add)
        given = trained_on or []
        unanswered = [corpus for corpus, answer in entry.trained_on(given).items() if not answer]
        if unanswered:
            if not sys.stdin.isatty():
                raise ResultError(
                    f"Was the model trained on {' or '.join(unanswered)}? Answer yes, no or unknown for each, as in "
                    f'--trained-on "{unanswered[0]}=no", or for all, as in --trained-on unknown.'
                )
            name = name or typer.prompt("Name on the board", printable(entry.default_name()))
        folder = entry.save(name, [*given, *(f"{corpus}={_ask(corpus)}" for corpus in unanswered)])
    typer.echo(f"Verified, and saved in {printable(folder)}.")
    steps = git_steps(folder)
    if steps:
        typer.echo("\n  ".join(["To propose it, run these and open a pull request:", *map(printable, steps)]))


@app.command()
def verify(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="Runs, entries or boards. By default, the accepted results."),
    ] = None,
    rescore: Annotated[
        int | None, Option(min=1, metavar="N", help="Load each model and rescore N random stimuli of each task.")
    ] = None,
    model: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="With --rescore: your copy of an entry's local weights.")
    ] = None,
    board: Annotated[
        Path | None,
        Option(
            exists=True,
            file_okay=False,
            help="Check against this board's tasks. By default, those of the board that a path is in.",
        ),
    ] = None,
) -> None:
    """Check that results follow from their scores, and optionally that the scores are the model's."""
    from rejoinder.leaderboard import ResultError
    from rejoinder.leaderboard.board import Refused, accepted_board, check_path, edition_of, printable
    from rejoinder.model_adapters import ModelError, find_checkpoint

    if model and not rescore:
        raise ResultError("--model is for rescoring. Add --rescore N.")
    weights = {find_checkpoint(str(model)).weights_hash: model} if model else {}
    passed: list[str | None] = []
    refused = 0
    edition = edition_of(board) if board else None
    for path in paths or [board or accepted_board()]:
        for verdict in check_path(path, edition):
            if not isinstance(verdict, Refused):
                try:
                    note = _rescored(verdict, rescore, weights.get(verdict.result.model.weights_hash))
                except (ResultError, ModelError) as error:
                    verdict = Refused(verdict.folder, str(error))
                else:
                    note += "".join(f" ({caution.text}.)" for caution in verdict.description.cautions)
                    typer.echo(printable(f"ok       {verdict.folder}{note}"))
                    passed.append(verdict.result.model.weights_hash)
                    continue
            typer.echo(_refusal(verdict))
            refused += 1
    typer.echo(f"{len(passed)} verified, {refused} refused.")
    if refused:
        raise typer.Exit(1)
    if model and weights.keys().isdisjoint(passed):
        raise ResultError(f"No result has the weights in {model}. Give the very folder that was run.")


@leaderboard.command()
def new(
    board: Annotated[Path, Argument(help="The new board's folder.", show_default=False)],
    suite: options.Suite = None,
    tasks: options.Tasks = None,
) -> None:
    """Start a board that ranks a suite of your own, by freezing its tasks and weights as an edition."""
    from rejoinder.leaderboard.editions import EDITION_FILE, freeze
    from rejoinder.tasks import load_suite

    from ..engine.selection import select

    if not (suite or tasks):
        raise typer.BadParameter("Give the board's tasks, with --suite or --tasks.")
    chosen = select(options.joined(tasks), suite)
    if suite:
        stated = load_suite(suite)
        freeze(board / EDITION_FILE, stated.name, chosen.tasks, stated.overall, stated.families)
    else:
        freeze(board / EDITION_FILE, board.resolve().name, chosen.tasks, {}, {})
    typer.echo(f"Wrote {board / EDITION_FILE}. Add a run with: rejoinder submit RUN --board {shlex.quote(str(board))}")


@leaderboard.command()
def show(
    board: options.Board = None,
    style: Annotated[Literal["text", "markdown", "latex", "csv"], Option("--format", help="How to print it.")] = "text",
    edition: Annotated[
        str | None, Option(help="Which of the board's rankings, such as human. By default, standard.")
    ] = None,
) -> None:
    """Print the ranking."""
    from rejoinder.leaderboard import write_csv
    from rejoinder.leaderboard.board import accepted_board, as_rows, as_table, standings

    found = standings(board or accepted_board(), edition)
    if style == "csv":
        write_csv(as_rows(found), None)
    else:
        typer.echo(as_table(found, style))
    _fail_if_any(found.refused)


@leaderboard.command()
def build(
    board: options.Board = None,
    out: Annotated[Path, Option(help="The site's folder.")] = Path("site"),
    repository: Annotated[
        str | None, Option(metavar="URL", help="The http(s) address of the repository that takes submissions.")
    ] = None,
    manual: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Link to the manual: an http(s) address, or a path from the site's folder."),
    ] = None,
) -> None:
    """Write the leaderboard as a static site."""
    from rejoinder.leaderboard.board import accepted_board, printable
    from rejoinder.leaderboard.site import build

    editions = build(board or accepted_board(), out, repository, manual)
    ranked = ", ".join(f"{len(found.places)} in {printable(found.edition.name)}" for found in editions)
    typer.echo(f"Entries: {len(editions[0].entries)}, of which ranked: {ranked}. Open {out / 'index.html'}")
    _fail_if_any(editions[0].refused)


def _ask(corpus: str) -> "Answer":
    from rejoinder.leaderboard.board import ANSWERS

    while True:
        reply = typer.prompt(f"Was the model trained on {corpus}? (yes, no, unknown)").strip().lower()
        for answer in ANSWERS:
            if reply in (answer, answer[0]):
                return answer


def _rescored(entry: "Verified", count: int | None, folder: Path | None) -> str:
    if not count:
        return ""
    if entry.result.model.is_served:
        return " (NOT rescored: it is a served model, which is not pinned.)"
    if not entry.result.model.commit and not folder:
        return " (NOT rescored: its weights are local. Give their folder with --model.)"
    from rejoinder.leaderboard.board import spot_check

    from ..checks.rescoring import rescorer

    rescored = spot_check(entry, count, rescorer(entry.result.model, folder))
    return f" ({rescored.stimuli} stimuli rescored, and {rescored.close_calls} close calls)"


def _refusal(refused: "Refused") -> str:
    from rejoinder.leaderboard.board import printable

    return printable(f"REFUSED  {refused.folder}: {refused.reason}")


def _fail_if_any(refused: Sequence["Refused"]) -> None:
    for entry in refused:
        typer.echo(_refusal(entry), err=True)
    if refused:
        raise typer.Exit(1)


@contextmanager
def _printable_errors() -> Iterator[None]:
    """A message may quote a submission."""
    from rejoinder.leaderboard import ResultError
    from rejoinder.leaderboard.board import printable

    try:
        yield
    except ResultError as error:
        raise ResultError(printable(error)) from None
