"""The leaderboard's own checker. As a script, it answers each line {id, calls} with 1 or 0."""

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
from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker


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


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        print(int(passes(request["id"], request["calls"])), flush=True)
