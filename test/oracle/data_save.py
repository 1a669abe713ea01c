"""Saves rows as `datasets` and pyarrow do. The rows are JSON text, so that 1.0 stays a float."""

import json
import sys

import pyarrow
import pyarrow.parquet
from datasets import Dataset

for case in json.load(sys.stdin):
    rows, path = json.loads(case["rows"]), case["path"]
    if case["writer"] == "pyarrow":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, **case.get("options", {}))
    else:
        data = Dataset.from_list(rows, **case.get("options", {}))
        data.to_parquet(path) if path.endswith(".parquet") else data.to_json(path, compression="infer")
json.dump(None, sys.stdout)
