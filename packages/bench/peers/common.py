"""What the peers that train share. Each reads one job as JSON from stdin, and prints one reply as JSON."""

import json
import os
import resource
import sys
import time
from importlib.metadata import version

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1", TRL_EXPERIMENTAL_SILENCE="1")

import torch
from peft import LoraConfig
from transformers import AutoModelForCausalLM, TrainingArguments

# transformers 5.23 renamed the setting, and the model's method that enables it.
CHECKPOINTING = (
    "activation_checkpointing" if hasattr(TrainingArguments, "activation_checkpointing") else "gradient_checkpointing"
)


def read_job() -> dict:
    job = json.load(sys.stdin)
    torch.set_num_threads(job["threads"])
    return job


def load_model(job: dict, dtype: torch.dtype) -> torch.nn.Module:
    model, report = AutoModelForCausalLM.from_pretrained(job["folder"], dtype=dtype, output_loading_info=True)
    assert not any(report.values()), f"The checkpoint is not this model's: {report}"
    return model


def lora(job: dict) -> LoraConfig:
    return LoraConfig(r=job["rank"], lora_alpha=job["rank"], target_modules="all-linear", task_type="CAUSAL_LM")


def now(job: dict) -> float:
    """The time once the device has caught up."""
    if not job["cpu"] and torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter()


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def reply(packages: list[str], device: torch.device, **figures: float) -> None:
    versions = f"{', '.join(f'{name} {version(name)}' for name in packages)} on {device.type}"
    print(json.dumps({"versions": versions, "peakBytes": peak_bytes(), **figures}))
