"""Times one workload in eager PyTorch, and reports as workers.py describes.

The arguments are MODEL MODE DEVICE SECONDS BATCH,... [small].
"""

import copy
import itertools
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch_models import CLASSES, Bert, ResNet

FIRST_CALLS = 4
LEAST_TIMED_CALLS = 3


class Workload:
    """A copy of a model on the device, in one memory layout."""

    def __init__(
        self, model: nn.Module, trains: bool, device: str, layout: torch.memory_format
    ) -> None:
        self.model = copy.deepcopy(model).to(device, memory_format=layout).train(trains)
        self.optimizer = self.model.optimizer() if trains else None
        self.device = device
        self.layout = layout

    def draw(self, batch: int) -> tuple[Tensor, Tensor]:
        inputs = self.model.draw(batch).contiguous(memory_format=self.layout)
        return inputs, torch.randint(CLASSES, (batch,))

    def call(self, inputs: Tensor, labels: Tensor) -> Tensor:
        if self.optimizer is None:
            with torch.inference_mode():
                return self.model(inputs.to(self.device)).cpu()
        # A copy waits for the work before it, so both come first.
        inputs, labels = inputs.to(self.device), labels.to(self.device)
        self.optimizer.zero_grad()
        loss = nn.functional.cross_entropy(self.model(inputs), labels)
        loss.backward()
        self.optimizer.step()
        return loss.detach().cpu()

    def median_millis(self, batch: int, seconds: float) -> float:
        turns = itertools.cycle([self.draw(batch), self.draw(batch)])

        def call() -> Tensor:
            return self.call(*next(turns))

        repeat(call, FIRST_CALLS, 0)
        repeat(call, 1, seconds / 2)
        return 1e3 * statistics.median(repeat(call, LEAST_TIMED_CALLS, seconds))


def repeat(call: Callable[[], object], least_calls: int, seconds: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < least_calls or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    name, mode, device, seconds, batches, *flags = sys.argv[1:]
    torch.manual_seed(1)
    torch.backends.cudnn.benchmark = True
    # TF32 rounds the operands of products to 10 bits, and Millrace does not.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    card = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"@card {torch.__version__} on {card}")

    small = "small" in flags
    model = ResNet(small) if name == "resnet" else Bert(small)
    print("@parameters", sum(parameter.numel() for parameter in model.parameters()))
    workloads = [
        Workload(model, mode == "train", device, each) for each in model.layouts
    ]
    print("@ready")
    if not sys.stdin.readline():
        return
    for batch in map(int, batches.split(",")):
        best = min(each.median_millis(batch, float(seconds)) for each in workloads)
        print("@ms", batch, best)


if __name__ == "__main__":
    main()
