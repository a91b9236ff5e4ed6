"""`rejoinder submit`, `verify` and `leaderboard`."""

import typer

app = typer.Typer()
