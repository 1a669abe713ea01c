"""Repeats runs with TRL's own GRPOTrainer, which is handed their episodes and rewards and works out the rest.

Each step starts from the run's own adapter, so that rounding in the optimiser does not pile up. The run has no first
decay rate and no clipping, so its checkpoint's first moment is its gradient.
"""

import contextlib
import dataclasses
import json
import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from model_reference import load_base
from peft import PeftModel
from safetensors.torch import load_file
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

SHARED = """max_steps learning_rate lr_scheduler_type warmup_steps max_grad_norm temperature max_completion_length
num_generations num_iterations scale_rewards loss_type epsilon epsilon_high importance_sampling_level beta
use_bias_correction_kl mask_truncated_completions""".split()


class Follower(TrainerCallback):
    def __init__(self, folder):
        self.folder, self.errors = folder, []

    def pairs(self, model, step, name):
        saved = load_file(self.folder / "checkpoints" / f"step-{step}" / name)
        trained = [(key, value) for key, value in model.named_parameters() if value.requires_grad]
        assert len(trained) == len(saved)
        return [(value, saved[key.replace(".default.", ".")]) for key, value in trained]

    def on_pre_optimizer_step(self, args, state, control, model, **_):
        pairs = self.pairs(model, state.global_step + 1, "exp_avg.safetensors")
        theirs = torch.cat([parameter.grad.flatten() for parameter, _ in pairs])
        ours = torch.cat([saved.flatten() for _, saved in pairs])
        self.errors.append(((ours - theirs).norm() / theirs.norm().clamp(min=1e-30)).item())

    def on_step_end(self, args, state, control, model, **_):
        for parameter, saved in self.pairs(model, state.global_step, "adapter_model.safetensors"):
            parameter.data.copy_(saved)


def replay(folder, stop_tokens):
    run = json.loads((folder / "run.json").read_text())
    rows = [json.loads(line) for line in (folder / "trajectories.jsonl").read_text("utf-8").split("\n") if line]
    batches = [list(batch) for _, batch in groupby(rows, lambda row: row["step"])]
    upcoming, current = iter(batches), []

    def rollout(prompts, trainer):
        current[:] = next(upcoming)
        after = lambda key: [row[key][row["mask"].index(1) :] for row in current]
        before = [row["tokens"][: row["mask"].index(1)] for row in current]
        return {"prompt_ids": before, "completion_ids": after("tokens"), "logprobs": after("logprobs"), "env_mask": after("mask")}

    def outcome(**_):
        return [row["reward"] for row in current]

    base = load_base(run["model"])
    words = Tokenizer(models.WordLevel({f"t{token}": token for token in range(base.config.vocab_size)}, "t1"))
    stop = f"t{stop_tokens[0]}"
    follower = Follower(folder)
    with TemporaryDirectory() as output:
        trainer = GRPOTrainer(
            model=PeftModel.from_pretrained(base, folder / "checkpoints" / "step-0", is_trainable=True),
            processing_class=PreTrainedTokenizerFast(tokenizer_object=words, eos_token=stop, pad_token=stop),
            reward_funcs=outcome,
            rollout_func=rollout,
            train_dataset=Dataset.from_list([{"prompt": "t1"}] * len(rows)),
            callbacks=[follower],
            args=GRPOConfig(
                output_dir=output,
                use_cpu=True,
                bf16=False,
                per_device_train_batch_size=len(batches[0]),
                logging_steps=1,
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
                **{name: run["settings"][name] for name in SHARED},
            ),
        )
        trainer.eos_token_ids = stop_tokens
        trainer.train()
    logs = [log for log in trainer.state.log_history if "grad_norm" in log]
    finite = lambda log: {name: value for name, value in log.items() if value == value}
    return [{**finite(log), "gradientError": error} for log, error in zip(logs, follower.errors, strict=True)]


request = json.load(sys.stdin)
with contextlib.redirect_stdout(sys.stderr):
    replays = {name: replay(Path(folder), request["stopTokens"]) for name, folder in request["folders"].items()}
json.dump({"replays": replays, "keys": [field.name for field in dataclasses.fields(GRPOConfig)]}, sys.stdout)
