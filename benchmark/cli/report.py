"""`rejoinder compare` and `report`."""

import typer

app = typer.Typer()
