"""PyTorch's matmul. Prints its device, then answers each line {rows, inputs, outputs, backward, dtype} with FLOP/s."""

import json
import math
import sys
import time

import torch

LEAST_SECONDS = 0.2
# As in `timeMatmul`, a card takes turns among copies of a weight that would fit its cache.
BEYOND_CACHE_BYTES = 2**28
MOST_COPIES = 16
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}

accelerator = torch.accelerator.current_accelerator(check_available=True) if sys.argv[1] == "gpu" else None
device = accelerator or torch.device("cpu")
# Without this, some cards may round the operands to TF32.
torch.set_float32_matmul_precision("highest")


def seconds(left: torch.Tensor, rights: list[torch.Tensor], repeats: int) -> float:
    start = time.perf_counter()
    for repeat in range(repeats):
        torch.matmul(left, rights[repeat % len(rights)])
    if accelerator:
        torch.accelerator.synchronize()
    return time.perf_counter() - start


def rate(rows: int, inputs: int, outputs: int, backward: bool, dtype: str = "f32") -> float:
    weight = torch.randn(outputs, inputs, device=device, dtype=DTYPES[dtype])
    left = torch.randn(rows, outputs if backward else inputs, device=device, dtype=DTYPES[dtype])
    copies = min(MOST_COPIES, math.ceil(BEYOND_CACHE_BYTES / weight.nbytes)) if accelerator else 1
    rights = [weight.clone() if backward else weight.clone().T for _ in range(copies)]
    seconds(left, rights, copies)
    repeats = 1
    while (taken := seconds(left, rights, repeats)) < LEAST_SECONDS:
        repeats = math.ceil(repeats * min(8, 1.2 * LEAST_SECONDS / taken))
    return 2 * rows * inputs * outputs * repeats / taken


print(f"PyTorch {torch.__version__} on {device.type}", flush=True)
for line in sys.stdin:
    print(rate(**json.loads(line)), flush=True)
