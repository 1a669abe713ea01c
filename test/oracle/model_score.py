"""For each case, saves a random adapter and, unless the model is given, a random checkpoint. Then scores the tokens."""

import json
import sys
from pathlib import Path

import torch
from model_reference import load_base, logprobs, randomise, save_random_adapter, trainable
from peft import PeftModel
from transformers import AutoConfig, AutoModelForCausalLM


def save_checkpoint(folder, case):
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**case["config"]))
    randomise(model)
    model.to(getattr(torch, case["dtype"])).save_pretrained(folder, max_shard_size=case.get("shard", "1GB"))
    if case.get("transformers4"):
        spell_as_transformers4(folder / "config.json")


def spell_as_transformers4(path):
    config = json.loads(path.read_text())
    rope = config.pop("rope_parameters")
    config["rope_theta"] = rope.pop("rope_theta")
    config["rope_scaling"] = None if rope["rope_type"] == "default" else rope
    config["torch_dtype"] = config.pop("dtype")
    config.pop("head_dim", None)
    config.pop("layer_types", None)
    path.write_text(json.dumps(config))


@torch.no_grad()
def in_bf16(case):
    """As a trainer would have it: the model in bf16, and the adapter and the softmax in f32."""
    base = load_base(case["model"], case.get("revision"), dtype=torch.bfloat16)
    return logprobs(PeftModel.from_pretrained(base, case["adapter"]), case["tokens"]).tolist()


def score(case):
    torch.manual_seed(0)
    if "config" in case:
        save_checkpoint(Path(case["model"]), case)
    base = load_base(case["model"], case.get("revision"))
    with torch.no_grad():
        without_adapter = logprobs(base, case["tokens"])

    model = save_random_adapter(base, case["adapter"], case["lora"], case["spread"])
    scores = logprobs(model, case["tokens"])
    gradients = torch.autograd.grad(-scores[1:].mean(), trainable(model))
    return {
        "inBf16": in_bf16(case) if case.get("alsoBf16") else None,
        "logprobs": scores.tolist(),
        "withoutAdapter": without_adapter.tolist(),
        "gradNorm": torch.nn.utils.get_total_norm(gradients).item(),
    }


json.dump({name: score(case) for name, case in json.load(sys.stdin).items()}, sys.stdout)
