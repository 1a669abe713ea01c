"""For each case, saves MODEL-dequantised in f32. With `savedInNf4`, bitsandbytes' checkpoint takes the model's place."""

import json
import re
import shutil
import sys

import gguf
import torch
from bitsandbytes.functional import dequantize_4bit, quantize_4bit
from model_reference import load_base
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

Q8 = gguf.GGMLQuantizationType.Q8_0


def through_nf4(matrix):
    return dequantize_4bit(*quantize_4bit(matrix, blocksize=64, quant_type="nf4"))


def through_q8(matrix):
    if matrix.shape[-1] % 32 != 0:
        return matrix
    return torch.from_numpy(gguf.quants.dequantize(gguf.quants.quantize(matrix.numpy(), Q8), Q8))


def save_in_nf4(folder, options):
    """Gives the values of what it quantised, by name."""
    scheme = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=options["double"],
        llm_int8_skip_modules=options.get("skip"),
    )
    model = AutoModelForCausalLM.from_pretrained(folder, quantization_config=scheme, device_map="cpu")
    model.save_pretrained(f"{folder}-nf4", max_shard_size="200KB")
    shutil.rmtree(folder)
    shutil.move(f"{folder}-nf4", folder)
    packed = {name: own for name, own in model.named_parameters() if hasattr(own, "quant_state")}
    for own in packed.values():
        own.quant_state.dtype = torch.float32
    return {name: dequantize_4bit(own.data, own.quant_state) for name, own in packed.items()}


for case in json.load(sys.stdin):
    model = load_base(case["model"], loader=case["loader"]).requires_grad_(False)
    if "savedInNf4" in case:
        values = save_in_nf4(case["model"], case["savedInNf4"])
        assert values, "Nothing was quantised."
    else:
        through = {"q8": through_q8, "nf4": through_nf4}[case["quantize"]]
        values = {name: through(own.data) for name, own in model.named_parameters() if re.search(r"layers.*proj", name) and own.ndim > 1}
    model.load_state_dict(values, strict=False)
    model.save_pretrained(f"{case['model']}-dequantised")
json.dump(None, sys.stdout)
