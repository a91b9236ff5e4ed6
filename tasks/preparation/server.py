"""The program that `database.py` starts: it reads a statement from each line, and writes its rows. Both are JSON."""

import faulthandler
import json
import sys

_BATCH_ROWS = 10_000


def main(seconds: str, memory_bytes: str) -> None:
    import duckdb

    connection = duckdb.connect(
        config={
            "enable_external_access": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            "memory_limit": f"{memory_bytes}B",
            # With several threads, a sum's last digits would differ from run to run.
            "threads": 1,
            # It would hide from a plan that a column is read, where all its cells are empty.
            "disabled_optimizers": "statistics_propagation",
        }
    )
    for setting in ("TimeZone = 'UTC'", "enable_progress_bar = false", "errors_as_json = true"):
        connection.execute(f"SET {setting}")
    connection.execute("SET lock_configuration = true")
    for line in sys.stdin:
        # Ends an endless statement even if the process that watches this one is killed.
        faulthandler.dump_traceback_later(float(seconds), exit=True)
        try:
            connection.execute(*json.loads(line))
            while rows := connection.fetchmany(_BATCH_ROWS):
                print(json.dumps({"rows": rows}))
            print("{}", flush=True)
        except duckdb.Error as error:
            print(json.dumps({"error": str(error)}), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main(*sys.argv[1:])
