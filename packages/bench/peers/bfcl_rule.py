"""The leaderboard's own checker, and partial credit. As a script, it answers each line {id, calls} with both."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

HOME = Path(os.environ["BFCL_HOME"])
sys.path.insert(0, str(HOME))
# That module imports every provider's SDK. The checker only asks it whether dots in names were replaced.
sys.modules["bfcl_eval.constants.model_config"] = SimpleNamespace(
    MODEL_CONFIG_MAPPING=defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
)

from bfcl_eval.constants.enums import Language
from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker, standardize_string


def read(folder: str, key: str) -> dict:
    lines = (HOME / "bfcl_eval" / folder / "BFCL_v4_simple_python.json").read_text().splitlines()
    return {row["id"]: row[key] for row in map(json.loads, lines)}


FUNCTIONS = read("data", "function")
ANSWERS = read("data/possible_answer", "ground_truth")


def passes(task: str, calls: list[dict]) -> bool:
    output = [{call["name"]: call["arguments"]} for call in calls]
    try:
        return ast_checker(FUNCTIONS[task], output, ANSWERS[task], Language.PYTHON, "simple_python", "model")["valid"]
    except (AttributeError, TypeError):
        # It raises for some values of the wrong shape, such as a number among objects.
        return False


def is_among(value: object, accepted: list) -> bool:
    def plain(one: object) -> object:
        return standardize_string(one) if isinstance(one, str) else one

    return value != "" and plain(value) in map(plain, accepted)


def credit(task: str, calls: list[dict]) -> float:
    """Hardly any episode passes at first. A call earns nothing without a right key, or one fixed call would be safest."""
    if len(calls) != 1:
        return 0.0
    [(name, accepted)] = ANSWERS[task][0].items()
    given = calls[0]["arguments"]
    count = len(given.keys() | {key for key, values in accepted.items() if "" not in values}) or 1
    keys = given.keys() & accepted.keys()
    values = sum(is_among(given[key], accepted[key]) for key in keys)
    return (len(keys) + values) / (2 * count) * (1 if calls[0]["name"] == name else 0.5)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        task, calls = request["id"], request["calls"]
        print(json.dumps({"correct": int(passes(task, calls)), "credit": credit(task, calls)}), flush=True)
