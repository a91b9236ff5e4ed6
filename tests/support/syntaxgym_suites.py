"""Small suites in SyntaxGym's layout."""

import json

PREDICTION = "[(3;%bare%) + (4;%bare%)] > [(3;%with-comma%) + (4;%with-comma%)]"


def write_suite(path, *formulas, items=8, **meta):
    def condition(name, *contents):
        regions = [{"region_number": number, "content": text} for number, text in enumerate(contents, 1)]
        return {"condition_name": name, "regions": regions}

    nouns = ["nurse", "dog", "cook", "pilot", "cat", "judge", "boy", "aunt"][:items]
    suite = {
        "meta": {"name": "garden path", "metric": "sum"} | meta,
        "region_meta": {"1": "Start", "2": "Comma", "3": "NP/Z", "4": "verb.1"},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas or [PREDICTION]],
        "items": [
            {
                "item_number": number,
                "conditions": [
                    condition("bare", "As Ann called", "", f" the {noun}", "left "),
                    condition("with-comma", "As Ann called", ",", f"the {noun}", "left"),
                ],
            }
            for number, noun in enumerate(nouns, 1)
        ],
    }
    path.write_text(json.dumps(suite, indent="\t"))
    return path
