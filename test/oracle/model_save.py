"""For each case, saves a random checkpoint and random adapters. A nested Qwen3.5 is saved as the hub has it."""

import json
import sys
from pathlib import Path

import torch
from model_reference import load_base, randomise, save_random_adapter
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText


def save_as_published(model, folder):
    """Two oddly named shards in bf16, but for two kinds of tensor in f32, with MTP tensors that no class loads."""
    tensors = dict(model.named_parameters())
    last = f"model.language_model.layers.{model.config.text_config.num_hidden_layers - 1}."
    for name in [name for name in tensors if name.startswith(last)]:
        tensors[name.replace(last, "mtp.layers.0.")] = torch.randn_like(tensors[name])
    tensors = {
        name: tensor.detach().to(torch.float32 if name.endswith(("A_log", "linear_attn.norm.weight")) else torch.bfloat16)
        for name, tensor in tensors.items()
    }

    config = model.config
    config.architectures = [type(model).__name__]
    config.text_config.dtype = torch.bfloat16
    config.save_pretrained(folder)
    shards = {name: f"model.safetensors-0000{1 + at % 2}-of-00002.safetensors" for at, name in enumerate(tensors)}
    for shard in set(shards.values()):
        save_file({name: tensors[name] for name in tensors if shards[name] == shard}, folder / shard, {"format": "pt"})
    index = {"metadata": {"total_size": sum(tensor.nbytes for tensor in tensors.values())}, "weight_map": shards}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def save(case):
    torch.manual_seed(0)
    folder, is_nested = Path(case["model"]), "text_config" in case["config"]
    config = AutoConfig.for_model(**case["config"])
    model = (AutoModelForImageTextToText if is_nested else AutoModelForCausalLM).from_config(config)
    if not case.get("asInitialised"):
        randomise(model)
    if config.model_type.startswith("qwen3_5") and is_nested:
        save_as_published(model, folder)
    else:
        options = {"max_shard_size": case.get("shard", "1GB"), "save_original_format": not case.get("fused")}
        model.to(getattr(torch, case.get("dtype", "float32"))).save_pretrained(folder, **options)
    for adapter in case["adapters"]:
        save_random_adapter(load_base(case["model"], loader=adapter["loader"]), adapter["folder"], adapter["lora"], 0.1)


for case in json.load(sys.stdin):
    save(case)
json.dump(None, sys.stdout)
