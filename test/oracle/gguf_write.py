"""Writes an f32 model folder as a GGUF file for llama.cpp. Its tokenizer is of SmolLM2's kind, or else made up."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file

request = json.load(sys.stdin)
folder = Path(request["folder"])
config = json.loads((folder / "config.json").read_text())
kinds = {"mistral": "llama", "qwen3_moe": "qwen3moe", "qwen3_5_text": "qwen35", "qwen3_5_moe_text": "qwen35moe"}
kind = kinds.get(config["model_type"], config["model_type"])
is_hybrid = kind.startswith("qwen35")
rope = config.get("rope_parameters", config)
head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]

writer = gguf.GGUFWriter(request["to"], kind)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config.get("intermediate_size", 0))
writer.add_block_count(config["num_hidden_layers"])
writer.add_head_count(config["num_attention_heads"])
writer.add_head_count_kv(config["num_key_value_heads"])
writer.add_key_length(head_size)
writer.add_value_length(head_size)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(rope["rope_theta"])
writer.add_rope_dimension_count(int(head_size * rope.get("partial_rotary_factor", 1)))
if kind.endswith("moe"):
    writer.add_expert_count(config.get("num_experts") or config["num_local_experts"])
    writer.add_expert_used_count(config["num_experts_per_tok"])
    writer.add_expert_feed_forward_length(config["moe_intermediate_size"])
    writer.add_expert_shared_feed_forward_length(config.get("shared_expert_intermediate_size", 0))
if is_hybrid:
    keys, values = config["linear_num_key_heads"], config["linear_num_value_heads"]
    key_width, value_width = keys * config["linear_key_head_dim"], values * config["linear_value_head_dim"]
    writer.add_rope_dimension_sections([*rope["mrope_section"], 0])
    writer.add_full_attention_interval(config["layer_types"].index("full_attention") + 1)
    writer.add_ssm_conv_kernel(config["linear_conv_kernel_dim"])
    writer.add_ssm_state_size(config["linear_key_head_dim"])
    writer.add_ssm_group_count(keys)
    writer.add_ssm_time_step_rank(values)
    writer.add_ssm_inner_size(value_width)

writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_add_bos_token(False)
if (folder / "tokenizer.json").exists():
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template((folder / "chat_template.jinja").read_text())
else:
    writer.add_token_list([f"t{number}" for number in range(config["vocab_size"])])
    writer.add_token_merges(["t 0"])


def swap(rows, *shape):
    """Reads the rows as an array of that shape, and swaps its last two axes."""
    return rows.reshape(*shape, -1).swapaxes(-3, -2).reshape(rows.shape)


def convert(name, tensor):
    # transformers rotates a head's two halves against each other, and llama.cpp's Llama rotates neighbours.
    if kind == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
        return swap(tensor, len(tensor) // head_size, 2, head_size // 2)
    if not is_hybrid:
        return tensor
    if "linear_attn" not in name:
        return tensor + 1 if name.endswith("norm.weight") else tensor
    part = name.split(".")[4]
    tensor = {"A_log": lambda: -np.exp(tensor), "conv1d": tensor.squeeze}.get(part, lambda: tensor)()
    if part == "norm":
        return tensor
    if part == "out_proj":
        return swap(tensor.T, keys, values // keys).T
    first = 2 * key_width if part in ("in_proj_qkv", "conv1d") else 0
    return np.concatenate([tensor[:first], swap(tensor[first:], keys, values // keys)])


architecture = next(arch for arch, name in gguf.MODEL_ARCH_NAMES.items() if name == kind)
names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
tensors = load_file(folder / "model.safetensors")
for first in [name for name in tensors if ".experts.0." in name]:
    each = [first.replace(".experts.0.", f".experts.{number}.") for number in range(len(tensors))]
    tensors[first.replace(".experts.0.", ".experts.")] = np.stack([tensors.pop(name) for name in each if name in tensors])
for name, tensor in tensors.items():
    new_name = names.get_name(name.replace("dt_bias", "dt_proj.bias"), try_suffixes=(".weight", ".bias"))
    writer.add_tensor(new_name, np.ascontiguousarray(convert(name, tensor)))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
print("null")
