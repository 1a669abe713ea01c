"""Uses a hub cache as Python does: reads some files with the network off, then fetches others into it."""

import json
import sys
from pathlib import Path

from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, scan_cache_dir, try_to_load_from_cache

request = json.load(sys.stdin)
model, cache = request["model"], request["cache"]


def read(name, offline):
    return Path(hf_hub_download(model, name, cache_dir=cache, local_files_only=offline)).read_text("utf-8")


json.dump(
    {
        "cached": [read(name, offline=True) for name in request["cached"]],
        "absent": [try_to_load_from_cache(model, name, cache) is _CACHED_NO_EXIST for name in request["absent"]],
        "warnings": [str(warning) for warning in scan_cache_dir(cache).warnings],
        "fetched": [read(name, offline=False) for name in request["fetch"]],
    },
    sys.stdout,
)
