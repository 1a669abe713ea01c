"""What transformers makes of model folders and tokenizer folders. A folder that it cannot use gives its error."""

import json
import sys

import torch
from model_reference import logprobs
from transformers import AutoModelForCausalLM, AutoTokenizer

request = json.load(sys.stdin)


@torch.no_grad()
def read_model(case):
    model, info = AutoModelForCausalLM.from_pretrained(
        case["folder"], dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    return {
        "logprobs": logprobs(model, request["tokens"]).tolist(),
        "missing": sorted(info["missing_keys"]),
        "unexpected": sorted(info["unexpected_keys"]),
    }


def template(tokenizer, tools):
    try:
        return tokenizer.get_chat_template(tools=tools)
    except ValueError:
        return None


def read_tokenizer(case):
    tokenizer = AutoTokenizer.from_pretrained(case["folder"])
    ids = tokenizer(case["text"])["input_ids"]
    return {
        "ids": ids,
        "decoded": tokenizer.decode(ids),
        "named": tokenizer.special_tokens_map,
        "templates": [template(tokenizer, None), template(tokenizer, [{}])],
    }


def attempt(read, case):
    try:
        return read(case)
    except Exception as error:
        return {"error": repr(error)}


json.dump(
    {
        kind: {name: attempt(read, case) for name, case in request[kind].items()}
        for kind, read in {"models": read_model, "tokenizers": read_tokenizer}.items()
    },
    sys.stdout,
)
