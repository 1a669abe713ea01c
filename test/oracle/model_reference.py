"""The reference that the model's oracles share: transformers with a peft adapter, in f32."""

import torch
from transformers import AutoModelForCausalLM


def load_base(model, revision=None):
    return AutoModelForCausalLM.from_pretrained(
        model, revision=revision, dtype=torch.float32, attn_implementation="eager", local_files_only=True
    )


def logprobs(model, tokens, temperature=1.0):
    """Of each token given those before it. The first is 0."""
    ids = torch.tensor([tokens])
    logits = model(input_ids=ids, use_cache=False).logits[0, :-1] / temperature
    chosen = logits.log_softmax(-1).gather(-1, ids[0, 1:, None])[:, 0]
    return torch.cat([torch.zeros(1), chosen])


def trainable(model):
    return [parameter for parameter in model.parameters() if parameter.requires_grad]
