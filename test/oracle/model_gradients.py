"""For each case, loads a model in a class, with an adapter if there is one. Scores rows, and differentiates batches.

A batch's loss is the sum of -advantage × log-probability over its masked tokens. Each row runs alone.
"""

import json
import sys
from contextlib import nullcontext
from unittest.mock import patch

import torch
from model_reference import load_base, logprobs
from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import load_file
from transformers.models.qwen3_5 import modeling_qwen3_5

# On matrices this small, threads only wait for each other.
torch.set_num_threads(1)


def token_by_token():
    """Swaps transformers' chunked delta rule for its own recurrent one.

    Where every head of a layer forgets at once, the chunked form gets the decay's gradient as a small difference of
    large terms. In f32 that is up to 1e-2 from the f64 value, and the recurrent form is within 2e-6.
    """
    recurrent = modeling_qwen3_5.torch_recurrent_gated_delta_rule
    return patch.object(modeling_qwen3_5, "torch_chunk_gated_delta_rule", recurrent)


def gradients(model, rows):
    """By the projection's name in the text-only class, and then `.a` or `.b`."""
    model.zero_grad()
    for row in rows:
        (-row["advantage"] * (logprobs(model, row["tokens"]) * torch.tensor(row["mask"])).sum()).backward()
    return {
        name.removeprefix("base_model.model.")
        .replace("language_model.", "")
        .replace("lora_A.default.weight", "a")
        .replace("lora_B.default.weight", "b"): parameter.grad.flatten().tolist()
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }


def run(case):
    model = load_base(case["model"], loader=case["loader"])
    stray = []
    if "adapter" in case:
        model = PeftModel.from_pretrained(model, case["adapter"], is_trainable=True)
        # peft only warns of keys that it could not place.
        stored = load_file(f"{case['adapter']}/adapter_model.safetensors")
        stray = sorted(stored.keys() ^ get_peft_model_state_dict(model, save_embedding_layers=False).keys())
    with torch.no_grad():
        scores = [logprobs(model, tokens).tolist() for tokens in case["score"]]
    with token_by_token() if case.get("tokenByToken") else nullcontext():
        batches = [gradients(model, rows) for rows in case.get("batches", [])]
    return {"strayKeys": stray, "logprobs": scores, "gradients": batches}


json.dump({name: run(case) for name, case in json.load(sys.stdin).items()}, sys.stdout)
