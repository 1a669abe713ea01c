"""For each case, compares a merged model's tensors with its base's, and with PyTorch's rounding of the f32 merge."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file


def read(folder):
    return {name: tensor for file in Path(folder).glob("*.safetensors") for name, tensor in load_file(file).items()}


def compare(case):
    base, exact, merged = read(case["base"]), read(case["exact"]), read(case["merged"])
    return {
        "stray": sorted(base.keys() ^ merged.keys()),
        "changed": sorted(name for name in base if not torch.equal(base[name].to(merged[name].dtype), merged[name])),
        "misrounded": sorted(name for name in base if not torch.equal(exact[name].to(merged[name].dtype), merged[name])),
        "dtypes": {name: str(tensor.dtype).removeprefix("torch.") for name, tensor in merged.items()},
        "bytes": sum(tensor.nbytes for tensor in merged.values()),
    }


json.dump({name: compare(case) for name, case in json.load(sys.stdin).items()}, sys.stdout)
