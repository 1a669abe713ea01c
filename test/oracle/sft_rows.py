"""Each row's ids and labels as TRL's SFTTrainer prepares them, and the model's loss on those."""

import contextlib
import json
import sys
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer, maybe_convert_to_chatml

request = json.load(sys.stdin)
model = AutoModelForCausalLM.from_pretrained(request["model"], dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(request["model"])


def prepare(row, folder):
    is_chat = not isinstance(row.get("text", row.get("prompt")), str)
    args = SFTConfig(folder, assistant_only_loss=is_chat, use_cpu=True, bf16=False, max_length=None, report_to=[])
    # The trainer converts ShareGPT's keys too, but only after it has refused assistant_only_loss for them.
    data = Dataset.from_list([maybe_convert_to_chatml(row)], on_mixed_types="use_json")
    trainer = SFTTrainer(model, args, train_dataset=data, processing_class=tokenizer)
    batch = trainer.data_collator(list(trainer.train_dataset))
    return {"tokens": batch["input_ids"][0].tolist(), "mask": (batch["labels"][0] != -100).int().tolist()}


def score(tokens):
    ids = torch.tensor([tokens])
    with torch.no_grad():
        logprobs = plain(ids).logits[0, :-1].log_softmax(-1)
    return [0, *logprobs.gather(1, ids[0, 1:, None])[:, 0].tolist()]


# The trainer changes its model's forward pass.
plain = AutoModelForCausalLM.from_pretrained(request["model"], dtype=torch.float32)
with TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
    rows = [prepare(row, folder) for row in request["rows"]]
json.dump([{**row, "logprobs": score(row["tokens"])} for row in rows], sys.stdout)
