"""One LoRA forward and backward pass in f32, with checkpointing, and with logits only where they are trained."""

from common import CHECKPOINTING, load_model, lora, now, read_job, reply

import torch
from peft import get_peft_model

job = read_job()
device = torch.device("cpu" if job["cpu"] else torch.accelerator.current_accelerator(check_available=True) or "cpu")
model = load_model(job, torch.float32)
getattr(model, f"{CHECKPOINTING}_enable")()
model = get_peft_model(model, lora(job)).to(device).train()


def take_pass(tokens: list[int], trained: int) -> dict[str, float]:
    ids = torch.tensor(tokens, device=device)
    model.zero_grad()
    start = now(job)
    logits = model(input_ids=ids[None, :-1], logits_to_keep=trained, use_cache=False).logits
    loss = torch.nn.functional.cross_entropy(logits[0], ids[-trained:])
    loss.backward()
    seconds = now(job) - start
    norm = torch.nn.utils.get_total_norm([weight.grad for weight in model.parameters() if weight.requires_grad])
    assert 0 < norm < torch.inf, f"The gradient's norm is {norm}."
    return {"seconds": seconds, "loss": loss.item()}


take_pass(**job["warmUp"])
reply(["torch", "transformers", "peft"], device, **take_pass(**job["row"]))
