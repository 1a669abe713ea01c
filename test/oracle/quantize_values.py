"""A list of values, as bitsandbytes and gguf pack it."""

import json
import sys

import gguf
import torch
from bitsandbytes.functional import quantize_4bit

values = torch.tensor(json.load(sys.stdin), dtype=torch.float32)
codes, state = quantize_4bit(values, blocksize=64, quant_type="nf4")
packed = {
    "q8": gguf.quants.quantize(values.numpy(), gguf.GGMLQuantizationType.Q8_0),
    "codes": codes.numpy(),
    "scales": state.absmax.numpy(),
}
json.dump({**{name: own.tobytes().hex() for name, own in packed.items()}, "levels": state.code.tolist()}, sys.stdout)
