"""The training loop: each hum's window is to pick its song's out of a batch (InfoNCE)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from training.sketch.network import Listener, Sketcher, distances

BATCH = 1024
COMMITMENT = 0.1  # the pull between a point and its centre

Pairs = Callable[[], tuple[Tensor, Tensor]]


def fit(
    sketcher: Sketcher, listener: Listener, pairs: Pairs, *, steps: int, rate: float, rounded: bool
) -> None:
    """Train whichever weights ask for a gradient, on songs' points or on their codes."""
    free = [p for net in (sketcher, listener) for p in net.parameters() if p.requires_grad]
    # Muon gets as far as Adam in a fraction of the steps, but takes only matrices.
    matrices, others = [p for p in free if p.ndim == 2], [p for p in free if p.ndim != 2]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others),
    )
    losses = []
    for step in range(1, steps + 1):
        songs, hums = pairs()
        with torch.autocast("cpu", torch.bfloat16):
            points = sketcher.read(songs)
            mean, weight, gain = listener(hums)
        strain = 0
        if rounded:
            centres = sketcher.rounded(points)
            strain = COMMITMENT * (points - centres).square().sum(1).mean()
            points = points + (centres - points).detach()
        logits = distances(mean, -weight, points)
        loss = cross_entropy(logits, torch.arange(len(songs)), reduction="none")
        # Against any song at all, a hum's odds are to be even on average.
        even = (np.log(len(songs)) - loss - logits.diagonal()).detach()
        (loss.mean() + strain + 0.05 * mse_loss(gain, even)).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 20, 1, 1.2 * (1 - step / steps))
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.mean().item())
    print(f"{steps} steps: loss {np.mean(losses[-100:]):.3f}", flush=True)
