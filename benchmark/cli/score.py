"""`rejoinder score`."""

from dataclasses import asdict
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
    out: Annotated[Path | None, Option(help="Write a CSV or TSV file instead of printing a table.")] = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    kind: options.Kind = None,
    pll: options.Pll = "original",
    chat: options.Chat = False,
    system: options.System = None,
    start_token: options.StartToken = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Give the surprisal, in nats, of each word or token of your own text or dialogue."""
    from tabulate import tabulate

    from rejoinder.leaderboard import Inputs, check_table_path, write_csv
    from rejoinder.model_adapters import Options
    from rejoinder.tasks import TaskError

    from ..text_surprisal import surprisal

    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n") if file else []
    except UnicodeDecodeError:
        raise TaskError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    given = [*(texts or ()), *filter(str.strip, lines)]
    if not given:
        raise TaskError("There is nothing to score. Give a text in quotes, or --file.")
    if out:
        check_table_path(out, Inputs(_files_read(model, file)))
    chosen = Options(device, dtype, kind, pll, chat, None, trust_remote_code, start_token, system)
    rows = surprisal(model, given, context=context or (), per=per, dialogue=dialogue, **asdict(chosen))
    if out:
        write_csv(rows, out)
    else:
        table = [(row["text"], row[per], f"{row['surprisal']:7.3f}") for row in rows]
        typer.echo(
            tabulate(table, ("text", per, "surprisal"), disable_numparse=True, colalign=("right", "left", "right"))
        )


def _files_read(model: str, file: Path | None) -> list[Path]:
    from rejoinder.model_adapters import local_path

    # A table in a model's folder is an earlier output, and no part of the model.
    files = [path for path in local_path(model).glob("*") if path.suffix not in (".csv", ".tsv")]
    return [*files, file] if file else files
