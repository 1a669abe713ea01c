"""Writes conversations with pyarrow's defaults, which put them all in one row group. Their text does not compress."""

import json
import random
import sys

import pyarrow
import pyarrow.parquet

job = json.load(sys.stdin)
text = random.Random(1).randbytes
rows = [
    {"messages": [{"role": role, "content": text(500).hex()} for role in ("user", "assistant")]}
    for _ in range(job["rows"])
]
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), job["path"])
json.dump(None, sys.stdout)
