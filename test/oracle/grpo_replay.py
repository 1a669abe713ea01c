"""Repeats runs in PyTorch from their folders, and loads the adapter that each one saved.

A GRPO run is repeated from trajectories.jsonl, with TRL's formulas. An SFT run has all its rows in every step.
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import torch
from model_reference import load_base, logprobs, trainable
from peft import PeftModel, get_peft_model_state_dict
from transformers import get_linear_schedule_with_warmup


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def advantages_of(rows, settings):
    rewards = torch.tensor([float(row["reward"]) for row in rows]).view(-1, settings["num_generations"])
    deviation = rewards.std(1, keepdim=True) if settings["scale_rewards"] == "group" else rewards.std()
    return ((rewards - rewards.mean(1, keepdim=True)) / (deviation + 1e-4)).flatten()


def grpo_loss(scores, advantage):
    ratio = torch.exp(scores - scores.detach())
    return -torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)


def take_step(model, rows, run):
    """Sums the gradient, and gives what the step should have logged."""
    settings, is_grpo = run["settings"], run["method"] == "grpo"
    advantages = advantages_of(rows, settings) if is_grpo else torch.zeros(0)
    sequences = [(index, one) for index, row in enumerate(rows) for one in [*row.get("earlier_sequences", []), row]]
    count = sum(sum(row["mask"]) for _, row in sequences)
    total, sampled = 0.0, []
    for index, row in sequences:
        scores = logprobs(model, row["tokens"], settings.get("temperature", 1.0))
        mask = torch.tensor(row["mask"])
        loss = ((grpo_loss(scores, advantages[index]) if is_grpo else -scores) * mask).sum() / count
        loss.backward()
        total += loss.item()
        sampled += (scores * mask).tolist()
    norm = torch.nn.utils.clip_grad_norm_(trainable(model), settings["max_grad_norm"])
    return {"advantages": advantages.tolist(), "logprobs": sampled, "loss": total, "gradNorm": norm.item()}


def flat(model, adapter):
    state = get_peft_model_state_dict(model, adapter_name=adapter, save_embedding_layers=False)
    return torch.cat([state[key].flatten() for key in sorted(state)])


def replay(request):
    folder = Path(request["folder"])
    run = json.loads((folder / "run.json").read_text())
    settings = run["settings"]
    if run["method"] == "grpo":
        batches = [list(rows) for _, rows in groupby(read_rows(folder / "trajectories.jsonl"), lambda row: row["step"])]
    else:
        batches = [request["rows"]] * settings["max_steps"]

    model = PeftModel.from_pretrained(load_base(run["model"]), run["lora"]["from"], is_trainable=True)
    start = flat(model, "default")
    optimizer = torch.optim.AdamW(
        trainable(model),
        lr=settings["learning_rate"],
        betas=(settings["adam_beta1"], settings["adam_beta2"]),
        eps=settings["adam_epsilon"],
        weight_decay=settings["weight_decay"],
    )
    schedule = get_linear_schedule_with_warmup(optimizer, 0, settings["max_steps"])
    steps = []
    for rows in batches:
        steps.append(take_step(model, rows, run))
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    end = flat(model, "default")
    loaded = model.load_adapter(str(folder / "adapter"), "saved")
    model.set_adapter("saved")
    return {
        "steps": steps,
        "update": (end - start).norm().item(),
        "difference": (end - flat(model, "saved")).norm().item(),
        "strayKeys": loaded.missing_keys + loaded.unexpected_keys,
        "logprobs": logprobs(model, request["tokens"]).tolist(),
    }


json.dump({name: replay(request) for name, request in json.load(sys.stdin).items()}, sys.stdout)
