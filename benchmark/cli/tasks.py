"""`rejoinder tasks`."""

import typer

app = typer.Typer(help="List, write and check tasks.", no_args_is_help=True)
