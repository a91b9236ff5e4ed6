"""`rejoinder score`, `export` and `crosscheck`: the scores themselves."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from . import options

app = typer.Typer()


@app.command()
def score(
    model: options.Model,
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="What to score.")] = None,
    file: Annotated[Path | None, Option(help="A UTF-8 file with a text on each line.")] = None,
    context: Annotated[list[str] | None, Option(help="A turn that comes before. Repeat it for several.")] = None,
    dialogue: Annotated[bool, Option("--dialogue", help="Take each text as the reply to those before it.")] = False,
    per: Annotated[Literal["word", "token"], Option(help="What a row stands for.")] = "word",
    out: Annotated[Path | None, Option(help="Write a CSV file instead of printing a table.")] = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    kind: options.Kind = None,
    pll: options.Pll = "original",
    chat: options.Chat = False,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Give the surprisal, in nats, of each word or token of your own text or dialogue."""
    from tabulate import tabulate

    from rejoinder.tasks import TaskError

    from ..csv_output import write_csv
    from ..text_surprisal import surprisal

    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n") if file else []
    except UnicodeDecodeError:
        raise TaskError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if not (given := [*(texts or ()), *filter(str.strip, lines)]):
        raise TaskError("There is nothing to score. Give a text in quotes, or --file.")
    settings = {"device": device, "dtype": dtype, "kind": kind, "pll": pll, "chat": chat}
    rows = surprisal(
        model, given, context=context or (), per=per, dialogue=dialogue, trust_remote_code=trust_remote_code, **settings
    )
    if out:
        write_csv(rows, out)
    else:
        table = [(row["text"], row[per], f"{row['surprisal']:7.3f}") for row in rows]
        typer.echo(
            tabulate(table, ("text", per, "surprisal"), disable_numparse=True, colalign=("right", "left", "right"))
        )


@app.command()
def export(
    results: Annotated[list[Path], Argument(metavar="RESULT...", help="Runs' folders or their result.json.")],
    per: Annotated[Literal["item", "token"], Option(help="A row for each item in each condition, or token.")] = "item",
    out: Annotated[Path | None, Option(help="The CSV file. By default, standard output.")] = None,
) -> None:
    """Write runs' scores as one tidy long CSV, for R or pandas."""
    from rejoinder.leaderboard import ResultError, read_run

    from ..csv_output import write_csv
    from ..export import item_rows, token_rows

    rows = [row for result in results for row in (item_rows if per == "item" else token_rows)(read_run(result))]
    if not rows:
        raise ResultError(f"These runs hold no scores per {per}. Pair scorers and probes score whole items.")
    write_csv(rows, out)


@app.command()
def crosscheck(
    model: options.Model,
    items: Annotated[int, Option(min=1, help="How many items to compare, at four sentences each.")] = 5,
    device: options.Device = "auto",
    kind: options.Kind = None,
    pll: options.Pll = "original",
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Score sentences with our engine and with minicons, and print the largest difference."""
    from rejoinder.model_adapters import Options

    from ..crosscheck import TOLERANCE, crosscheck

    found = crosscheck(model, items, Options(device=device, kind=kind, pll=pll, trust_remote_code=trust_remote_code))
    typer.echo(f"{found.sentences} sentences in float32. Engine: {found.engine}.")
    typer.echo(f"Largest difference from minicons in mean token log-probability: {found.largest_difference:.1e}")
    if not found.largest_difference <= TOLERANCE:
        typer.echo(f"That is over {TOLERANCE}, so do not trust this model's scores. It was in: {found.sentence}")
        raise typer.Exit(1)
    typer.echo(f"They agree within {TOLERANCE}.")
