"""The reference that the model's oracles share: transformers with a peft adapter, in f32."""

import torch
import transformers
from peft import LoraConfig, get_peft_model


def load_base(model, revision=None, loader="AutoModelForCausalLM", dtype=torch.float32):
    """transformers only warns of a tensor that is missing or left over."""
    loaded, info = getattr(transformers, loader).from_pretrained(
        model,
        revision=revision,
        dtype=dtype,
        attn_implementation="eager",
        experts_implementation="eager",
        local_files_only=True,
        output_loading_info=True,
    )
    assert not any(info.values()), info
    return loaded


def randomise(model):
    """transformers starts with zero biases, neutral norms and nearly uniform attention, which would hide mistakes."""
    for name, parameter in model.named_parameters():
        if name.endswith("A_log"):
            # From a head that remembers for hundreds of tokens to one that forgets within a few.
            parameter.data.copy_(torch.linspace(-6, 1, len(parameter))[torch.randperm(len(parameter))])
            parameter.data.add_(0.1 * torch.randn_like(parameter))
        elif ".experts." in name:
            parameter.data.normal_(0, 1.5 / parameter.shape[-1] ** 0.5)
        elif name.endswith("q_norm.weight") and model.config.model_type.startswith("gemma4"):
            # Its scores are not divided by √d, and a trained model's weights make up for that.
            parameter.data.normal_(1, 0.3).div_(len(parameter) ** 0.5)
        elif parameter.ndim > 1:
            parameter.data.normal_(0, 1.5 / parameter[0].numel() ** 0.5)
        else:
            parameter.data.normal_(0 if name.endswith("bias") else parameter.mean().item(), 0.3)
    for name, buffer in model.named_buffers():
        if name.endswith("layer_scalar"):
            buffer.uniform_(0.6, 1.2)


def save_random_adapter(base, folder, lora, spread):
    model = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", **lora))
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            parameter.data.normal_(0, spread)
    model.save_pretrained(folder, save_embedding_layers=False)
    return model


def logprobs(model, tokens, temperature=1.0):
    """Of each token given those before it. The first is 0."""
    ids = torch.tensor([tokens])
    logits = model(input_ids=ids, use_cache=False).logits[0, :-1].float() / temperature
    chosen = logits.log_softmax(-1).gather(-1, ids[0, 1:, None])[:, 0]
    return torch.cat([torch.zeros(1), chosen])


def trainable(model):
    return [parameter for parameter in model.parameters() if parameter.requires_grad]
