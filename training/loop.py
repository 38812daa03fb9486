"""The one training loop, and networks to and from ONNX."""

import copy
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

WARM_UP = 40  # steps
DECAY = 0.6  # the share of the steps over which the rate falls to 0
# Twice as fast where the processor has it, and many times slower where it has not.
PRECISION = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def autocast() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=PRECISION is torch.bfloat16)


class Muon(torch.optim.Optimizer):
    """Momentum with each update made orthogonal (Jordan et al. 2024), for convolutions too."""

    def __init__(self, kernels: Iterable[Tensor], lr: float) -> None:
        super().__init__(kernels, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 0.07)
            x = kernel.grad.lerp(momentum, 0.93).flatten(1)
            tall = x.shape[0] > x.shape[1]
            x = ((x.T if tall else x) / (x.norm() + 1e-9)).to(PRECISION)
            for _ in range(5):
                gram = x @ x.T
                x = torch.addmm(
                    x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
                )
            update = (x.T if tall else x).reshape(kernel.shape)
            kernel.mul_(1 - 0.03 * group["lr"]).sub_(update, alpha=group["lr"])


def train(
    network: nn.Module,
    losses: Callable[[], Tensor],
    *,
    steps: int,
    rate: float,
    reports: int = 20,
    progress: Callable[[], None] = lambda: None,
) -> None:
    """`losses` gives, for a new batch, the loss and then any figures to report."""
    torch.set_flush_denormal(True)
    free = [p for p in network.train().parameters() if p.requires_grad]
    # Muon gets as far as Adam in a fraction of the steps, but suits only hidden layers.
    hidden = [p for p in free if p.ndim > 1 and min(p.shape[:2]) > 4]
    others = [p for p in free if not any(p is matrix for matrix in hidden)]
    optimisers = {Muon(hidden, rate): rate, torch.optim.Adam(others): rate / 4}
    history = []
    for step in range(1, steps + 1):
        values = losses()
        network.zero_grad()
        values[0].backward()
        nn.utils.clip_grad_norm_(free, 3, error_if_nonfinite=True)
        for optimiser, peak in optimisers.items():
            share = min(step / WARM_UP, 1, (steps + 1 - step) / steps / DECAY)
            optimiser.param_groups[0]["lr"] = peak * share
            optimiser.step()
        history.append(values.detach().numpy())
        if step % -(-steps // reports) == 0 or step == steps:
            means, history = np.mean(history, axis=0).round(3), []
            print(f"{step} steps, {time.process_time():.0f} s of CPU: {means}", flush=True)
            progress()
            network.train()
    network.eval()


def averaged(networks: Sequence[nn.Module]) -> nn.Module:
    """The mean of their weights, a "model soup". They must have been tuned from one network."""
    mean, states = copy.deepcopy(networks[0]), [network.state_dict() for network in networks]
    mean.load_state_dict({key: sum(s[key] for s in states) / len(states) for key in states[0]})
    return mean


def export(
    network: nn.Module, path: Path, inputs: dict[str, Tensor], outputs: list[str], free: dict
) -> None:
    """`free` has, for each input, the axes whose length may vary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=free,
        dynamo=False,
    )


def start_from(network: nn.Module, path: Path) -> None:
    """Take over the weights of an exported network that may be narrower, or lack a branch.

    New channels begin with no say in the old ones, so the outputs are at first the same.
    """
    graph = onnx.load(path).graph
    stored = {
        value.name.removeprefix("network."): numpy_helper.to_array(value)
        for value in graph.initializer
    }
    for node in graph.node:  # a convolution that was fused with its norm has lost its names
        if node.op_type == "Conv" and node.input[1].startswith("onnx::"):
            scopes = node.name.split("/")[1:-1]
            outer = [a for a, b in pairwise(scopes) if not b.startswith(f"{a}.")]
            for kind, name in zip(("weight", "bias"), node.input[1:], strict=True):
                stored[".".join([*outer, scopes[-1], kind])] = stored.pop(name)
    for name, weights in network.state_dict().items():
        if found := [key for key in stored if f".{name}".endswith(f".{key}")]:
            old = torch.tensor(stored[max(found, key=len)])
            weights[: len(old)] = 0
            weights[tuple(map(slice, old.shape))] = old
