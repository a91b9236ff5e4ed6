"""A hash for rows that come from no single file."""

import json
from hashlib import sha256

from .table import Row, Table


def rows_digest(rows: list[Row]) -> str:
    digest = sha256()
    for row in rows:
        digest.update(json.dumps(row).encode())
    return digest.hexdigest()


def hashed_table(name: str, rows: list[Row]) -> Table:
    """Hashed by content, so the hash changes with the items and not with a checkout's line ends."""
    row_numbers = list(range(1, len(rows) + 1))
    return Table(name, tuple(rows[0]), rows, row_numbers, hashes={name: rows_digest(rows)})
