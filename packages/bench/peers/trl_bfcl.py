"""TRL's GRPOTrainer on the prompts and rewards that ours gets, until the time is up. It saves its adapter."""

from common import CHECKPOINTING, lora, now, read_job, reply

import json
import re
from tempfile import TemporaryDirectory

import torch
from bfcl_rule import credit, passes
from datasets import Dataset
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

job = read_job()
settings = job["settings"]
# AutoTokenizer would not split digits as tokenizer.json says.
tokenizer = PreTrainedTokenizerFast(
    tokenizer_file=hf_hub_download(job["model"], "tokenizer.json"), eos_token="<|im_end|>", pad_token="<|im_end|>"
)
rows = [{"id": row["id"], "prompt": tokenizer.decode(row["tokens"])} for row in job["prompts"]]
assert tokenizer([row["prompt"] for row in rows])["input_ids"] == [row["tokens"] for row in job["prompts"]]


def read_calls(ids: list[int]) -> list[dict]:
    """A call starts a line. A turn that is cut short or has a broken call has none."""
    if ids[-1] != tokenizer.eos_token_id:
        return []
    text, calls, end = tokenizer.decode(ids[:-1]), [], 0
    while opening := re.compile(r"^[ \t]*(\{\s*[\"'])", re.MULTILINE).search(text, end):
        try:
            call, end = json.JSONDecoder().raw_decode(text, opening.start(1))
        except ValueError:
            return []
        if not call.keys() & {"name", "arguments", "parameters"}:
            continue
        if not isinstance(call.get("name"), str) or not isinstance(call.setdefault("arguments", {}), dict):
            return []
        calls.append(call)
    return calls


def correct(completion_ids: list[list[int]], id: list[str], **_) -> list[float]:
    return [float(passes(task, read_calls(ids))) for task, ids in zip(id, completion_ids, strict=True)]


def partly(completion_ids: list[list[int]], id: list[str], **_) -> list[float]:
    return [credit(task, read_calls(ids)) for task, ids in zip(id, completion_ids, strict=True)]


class Clock(TrainerCallback):
    def on_train_begin(self, args, state, control, **_) -> None:
        self.start = now(job)

    def on_step_end(self, args, state, control, **_) -> None:
        self.seconds = now(job) - self.start
        control.should_training_stop = self.seconds >= job["seconds"]


clock = Clock()
with TemporaryDirectory() as folder:
    trainer = GRPOTrainer(
        model=AutoModelForCausalLM.from_pretrained(job["model"], dtype=getattr(torch, job["dtype"])),
        processing_class=tokenizer,
        peft_config=lora(job),
        reward_funcs=[correct, partly],
        train_dataset=Dataset.from_list(rows),
        callbacks=[clock],
        args=GRPOConfig(
            output_dir=folder,
            use_cpu=job["cpu"],
            bf16=job["dtype"] == "bfloat16",
            per_device_train_batch_size=job["microBatch"],
            gradient_accumulation_steps=settings["tasksPerStep"] * settings["numGenerations"] // job["microBatch"],
            num_generations=settings["numGenerations"],
            max_completion_length=settings["maxCompletionLength"],
            temperature=settings["temperature"],
            learning_rate=settings["learningRate"],
            lr_scheduler_type=settings["lrSchedulerType"],
            max_steps=settings["maxSteps"],
            seed=settings["seed"],
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **{CHECKPOINTING: False},
        ),
    )
    trainer.train()
trainer.model.save_pretrained(job["out"])
outcomes = [log["rewards/correct/mean"] for log in trainer.state.log_history if "rewards/correct/mean" in log]
reply(["trl", "transformers", "peft", "torch"], trainer.accelerator.device, seconds=clock.seconds, outcomes=outcomes)
