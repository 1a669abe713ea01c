"""Repeats runs in PyTorch from their folders, and loads the adapter that each one saved.

A GRPO run is repeated from trajectories.jsonl, with TRL's formulas and transformers' truncation. Each episode's
log-probabilities are taken under the adapter of its `policy_step`. An SFT run has all its rows in every step.
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import torch
from model_reference import load_base, logprobs, trainable
from peft import PeftModel, get_peft_model_state_dict
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper, get_linear_schedule_with_warmup


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def advantages_of(rows, settings):
    rewards = torch.tensor([float(row["reward"]) for row in rows]).view(-1, settings["num_generations"])
    deviation = rewards.std(1, keepdim=True) if settings["scale_rewards"] == "group" else rewards.std()
    return ((rewards - rewards.mean(1, keepdim=True)) / (deviation + 1e-4)).flatten()


def truncated_logprobs(model, tokens, settings):
    """The values are the whole distribution's, and the gradient is that of the truncated one."""
    ids = torch.tensor([tokens])
    logits = model(ids).logits[0, :-1].float() / settings["temperature"]
    kept = logits.detach()
    for name, warper in [("top_k", TopKLogitsWarper), ("top_p", TopPLogitsWarper), ("min_p", MinPLogitsWarper)]:
        if name in settings:
            kept = warper(settings[name])(ids, kept)
    chosen = logits.gather(1, ids[0, 1:, None])[:, 0]
    truncated = chosen - logits.masked_fill(kept.isinf(), -torch.inf).logsumexp(1)
    whole = (chosen - logits.logsumexp(1)).detach()
    return torch.cat([torch.zeros(1), whole + (truncated - truncated.detach())])


def grpo_loss(model, row, advantage, settings):
    """The row keeps its log-probabilities of the first iteration."""
    scores = truncated_logprobs(model, row["tokens"], settings)
    first = row.setdefault("first", scores.detach())
    importance = torch.exp(first - torch.tensor(row["logprobs"]))
    low, high = settings["importance_bounds"]
    weight = importance * ((importance >= low) & (importance <= high)) if settings["max_staleness"] > 0 else 1
    ratio = torch.exp(scores - first)
    clipped = ratio.clamp(1 - settings["epsilon"], 1 + settings["epsilon"])
    return -weight * torch.min(ratio * advantage, clipped * advantage)


def sequences_of(rows):
    return [(index, one) for index, row in enumerate(rows) for one in [*row.get("earlier_sequences", []), row]]


def lag_metrics(rows, settings):
    parts = [(row["first"] - torch.tensor(row["logprobs"]))[torch.tensor(row["mask"]) == 1] for _, row in sequences_of(rows)]
    ratio, (low, high) = torch.cat(parts).exp(), settings["importance_bounds"]
    return {
        "sampling/importance_sampling_ratio/mean": ratio.mean().item(),
        "sampling/masked_ratio": ((ratio < low) | (ratio > high)).float().mean().item(),
        "sampling/kl": (ratio - 1 - ratio.log()).mean().item(),
    }


def take_step(model, rows, run):
    """Sums the gradient, and gives what the step should have logged."""
    settings, is_grpo = run["settings"], run["method"] == "grpo"
    advantages = advantages_of(rows, settings) if is_grpo else torch.zeros(0)
    count = sum(sum(row["mask"]) for _, row in sequences_of(rows))
    total = 0.0
    for index, row in sequences_of(rows):
        losses = grpo_loss(model, row, advantages[index], settings) if is_grpo else -logprobs(model, row["tokens"])
        loss = (losses * torch.tensor(row["mask"])).sum() / count
        loss.backward()
        total += loss.item()
    norm = torch.nn.utils.clip_grad_norm_(trainable(model), settings["max_grad_norm"])
    lag = lag_metrics(rows, settings) if settings.get("max_staleness") else None
    return {"advantages": advantages.tolist(), "loss": total, "gradNorm": norm.item(), "lag": lag}


@torch.no_grad()
def as_sampled(model, rows, settings):
    scores = [logprobs(model, row["tokens"], settings["temperature"]) * torch.tensor(row["mask"]) for _, row in sequences_of(rows)]
    return torch.cat(scores).tolist()


def flat(model):
    state = get_peft_model_state_dict(model, save_embedding_layers=False)
    return torch.cat([state[key].flatten() for key in sorted(state)])


def replay(request):
    folder = Path(request["folder"])
    run = json.loads((folder / "run.json").read_text())
    settings = run["settings"]
    if run["method"] == "grpo":
        batches = [list(rows) for _, rows in groupby(read_rows(folder / "trajectories.jsonl"), lambda row: row["step"])]
        batches = [rows for rows in batches for _ in range(settings["num_iterations"])]
    else:
        batches = [request["rows"]] * settings["max_steps"]

    model = PeftModel.from_pretrained(load_base(run["model"]), run["lora"]["from"], is_trainable=True)
    start = flat(model)
    optimizer = torch.optim.AdamW(
        trainable(model),
        lr=settings["learning_rate"],
        betas=(settings["adam_beta1"], settings["adam_beta2"]),
        eps=settings["adam_epsilon"],
        weight_decay=settings["weight_decay"],
    )
    schedule = get_linear_schedule_with_warmup(optimizer, 0, settings["max_steps"])
    steps, sampled = [], {}
    for taken, rows in enumerate(batches):
        for at, later in enumerate(batches):
            if later[0].get("policy_step") == taken:
                sampled[at] = as_sampled(model, later, settings)
        steps.append({**take_step(model, rows, run), "logprobs": sampled.get(taken)})
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    end = flat(model)
    # peft 0.22 leaves out the dense layers of a qwen3_moe when it adds a second adapter to one model.
    model = PeftModel.from_pretrained(load_base(run["model"]), str(folder / "adapter"))
    loaded = model.load_adapter(str(folder / "adapter"), "default")
    return {
        "steps": steps,
        "update": (end - start).norm().item(),
        "difference": (end - flat(model)).norm().item(),
        "strayKeys": loaded.missing_keys + loaded.unexpected_keys,
        "logprobs": logprobs(model, request["tokens"]).tolist(),
    }


json.dump({name: replay(request) for name, request in json.load(sys.stdin).items()}, sys.stdout)
