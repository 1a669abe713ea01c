"""Writes a Llama folder with SmolLM2's kind of tokenizer as an f32 GGUF file, for llama.cpp."""

import json
import sys
from pathlib import Path

import gguf
from safetensors.numpy import load_file

request = json.load(sys.stdin)
folder = Path(request["folder"])
config = json.loads((folder / "config.json").read_text())
tokenizer = json.loads((folder / "tokenizer.json").read_text())

writer = gguf.GGUFWriter(request["to"], "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_head_count(config["num_attention_heads"])
writer.add_head_count_kv(config["num_key_value_heads"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template((folder / "chat_template.jinja").read_text())

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
half = config["hidden_size"] // config["num_attention_heads"] // 2
for name, values in load_file(folder / "model.safetensors").items():
    # transformers rotates a head's two halves against each other, and llama.cpp rotates neighbours.
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        order = [head + side * half + at for head in range(0, len(values), 2 * half) for at in range(half) for side in (0, 1)]
        values = values[order]
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), values)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
print("null")
