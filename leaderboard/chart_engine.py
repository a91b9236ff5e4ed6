"""A program that draws Vega-Lite charts. `charts.py` starts it, since the engine can abort the process it runs in.

It reads the charts as JSON, and prints a line of JSON for each as soon as that is drawn.
"""

import base64
import json
import sys
from typing import Any

import vl_convert


def _drawn(spec: dict[str, Any], with_png: bool) -> dict[str, str]:
    try:
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        png = vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[]) if with_png else b""
    except ValueError as error:
        return {"error": str(error)}
    return {"svg": svg, "png": base64.b64encode(png).decode()}


if __name__ == "__main__":
    job = json.load(sys.stdin)
    for spec in job["specs"]:
        print(json.dumps(_drawn(spec, job["with_png"])), flush=True)
