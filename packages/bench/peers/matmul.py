"""PyTorch's f32 matmul. Prints its device, then answers each line {rows, inputs, outputs, backward} with FLOP/s."""

import json
import sys
import time

import torch

LEAST_SECONDS = 0.2

accelerator = torch.accelerator.current_accelerator(check_available=True) if sys.argv[1] == "gpu" else None
device = accelerator or torch.device("cpu")
# Without this, some cards may round the operands to TF32.
torch.set_float32_matmul_precision("highest")


def seconds(left: torch.Tensor, right: torch.Tensor, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        torch.matmul(left, right)
    if accelerator:
        torch.accelerator.synchronize()
    return time.perf_counter() - start


def rate(rows: int, inputs: int, outputs: int, backward: bool) -> float:
    weight = torch.randn(outputs, inputs, device=device)
    left = torch.randn(rows, outputs if backward else inputs, device=device)
    right = weight if backward else weight.T
    seconds(left, right, 1)
    repeats = int(LEAST_SECONDS / seconds(left, right, 1)) + 1
    return 2 * rows * inputs * outputs * repeats / seconds(left, right, repeats)


print(f"PyTorch {torch.__version__} on {device.type}", flush=True)
for line in sys.stdin:
    print(rate(**json.loads(line)), flush=True)
