"""Steps of TRL's own GRPOTrainer: one to warm up, and the rest timed."""

from common import CHECKPOINTING, load_model, lora, now, peak_bytes, read_job, reply

import math
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from scripted import Director, Episode, make_tokenizer
from transformers import LogitsProcessorList, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

job = read_job()
scripts = [job["warmUp"], job["script"], *job.get("further", [])]
group = len(job["script"]["prompts"])
director = Director()
marks: dict[str, float] = {}
step_seconds: list[float] = []


def completion_length(script: dict) -> int:
    return script["turns"] * script["sampled"] + (script["turns"] - 1) * len(script["result"])


def reward(completion_ids: list[list[int]], **_) -> list[float]:
    """Alternates between 0 and 1, so no advantage is zero. TRL asks for it as soon as the episodes are over."""
    marks["played"] = now(job)
    lengths = [len(ids) for ids in completion_ids]
    assert lengths == [completion_length(director.script)] * group, f"The completions have {lengths} tokens."
    assert len({ids[0] for ids in completion_ids}) == group, "Two episodes drew the same first token."
    return [float(episode % 2) for episode in range(group)]


class Watcher(TrainerCallback):
    def on_step_begin(self, args, state, control, **_) -> None:
        director.begin(scripts[state.global_step])
        marks["begun"] = now(job)

    def on_pre_optimizer_step(self, args, state, control, **_) -> None:
        marks["differentiated"] = now(job)

    def on_step_end(self, args, state, control, **_) -> None:
        marks["ended"] = now(job)
        step_seconds.append(marks["ended"] - marks["begun"])


def verify(script: dict, log: dict) -> None:
    sampled = script["turns"] * script["sampled"]
    assert log["completions/min_length"] == log["completions/max_length"] == sampled, f"Not {sampled} sampled: {log}"
    assert log["tools/call_frequency"] == script["turns"] - 1, f"The calls are not the script's: {log}"
    assert log["tools/failure_frequency"] == 0, f"A call failed: {log}"
    assert log["frac_reward_zero_std"] == 0, f"The advantages are zero: {log}"
    assert 0 < log["grad_norm"] < math.inf, f"The gradient's norm is {log['grad_norm']}."


start_bytes = peak_bytes()
model = load_model(job, torch.bfloat16 if job["dtype"] == "bf16" else torch.float32)
tokenizer = make_tokenizer(model.config.vocab_size)
model.config.eos_token_id = model.generation_config.eos_token_id = tokenizer.eos_token_id
# The trainer has no setting for a logits processor, so the model brings its own.
model.generate = partial(model.generate, logits_processor=LogitsProcessorList([director]))

with TemporaryDirectory() as folder:
    trainer = GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        peft_config=lora(job),
        reward_funcs=reward,
        environment_factory=partial(Episode, director),
        train_dataset=Dataset.from_list([{"prompt": [{"role": "user", "content": ""}]}] * len(scripts)),
        callbacks=[Watcher()],
        args=GRPOConfig(
            output_dir=folder,
            use_cpu=job["cpu"],
            bf16=job["dtype"] == "bf16",
            per_device_train_batch_size=job["microBatch"],
            gradient_accumulation_steps=group // job["microBatch"],
            num_generations=group,
            max_completion_length=max(map(completion_length, scripts)),
            max_steps=len(scripts),
            learning_rate=1e-5,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **{CHECKPOINTING: job["checkpointing"]},
        ),
    )
    trainer.train()

assert getattr(model, f"is_{CHECKPOINTING}") == job["checkpointing"], "The trainer ignored the checkpointing setting."
for script, log in zip(scripts, [log for log in trainer.state.log_history if "grad_norm" in log], strict=True):
    verify(script, log)
reply(
    # Without fla's kernels, transformers runs a far slower DeltaNet.
    ["trl", "transformers", "peft", "torch", *(["fla-core"] if find_spec("fla") else [])],
    trainer.accelerator.device,
    seconds=sum(step_seconds[1:]) / len(step_seconds[1:]),
    play=marks["played"] - marks["begun"],
    gradient=marks["differentiated"] - marks["played"],
    update=marks["ended"] - marks["differentiated"],
    startBytes=start_bytes,
)
