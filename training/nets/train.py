"""Train the person net or the head net. The run resumes from `NET.pt` in the work folder."""

import argparse
import copy
import os
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..render.datasets import Sample
from .backbone import Bottleneck
from .colours import recoloured
from .head import HeadNet, head_loss
from .head_samples import HeadSamples
from .person import PersonNet, person_loss
from .person_samples import PersonSamples
from .shipped import load_shipped

RECIPES: dict[str, tuple[Any, Any, Any, int]] = {
    "person": (PersonNet, PersonSamples, person_loss, 16),
    "head": (HeadNet, HeadSamples, head_loss, 96),
}
WARM_UP_STEPS, AVERAGED_STEPS, REPORT_STEPS = 150, 300, 500
WIDEST = 16.0


def stacked(samples: list[Sample]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(np.array([s[name] for s in samples], np.float32)) for name in samples[0]}


def losses(net: nn.Module, loss: Any, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """The net's own, and its features' excess over `WIDEST`: in 8 bits, a few huge ones would drown the rest."""
    features: list[Tensor] = []
    with ExitStack() as stack, torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
        for block in (layer for layer in net.modules() if isinstance(layer, Bottleneck)):
            stack.enter_context(block.register_forward_hook(lambda _, __, output: features.append(output)))
        answer = net(batch["image"].permute(0, 3, 1, 2))
    excess = torch.stack([functional.softshrink(each, WIDEST).square().mean().float() for each in features])
    return {**loss(answer, batch), "excess": 0.02 * excess.sum()}


def forked(count: int, work: Path) -> int:
    """Makes this process one of `count`, which share the pictures in memory. Returns its number, from 0."""
    (meeting := work.resolve() / "meeting").unlink(missing_ok=True)
    rank = next((rank for rank in range(1, count) if not os.fork()), 0)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", meeting.as_uri(), world_size=count, rank=rank)
    return rank


def share_gradients(weights: list[Any]) -> None:
    mean = torch.cat([weight.grad.flatten() for weight in weights]) / torch.distributed.get_world_size()
    torch.distributed.all_reduce(mean)
    for weight, part in zip(weights, mean.split([weight.numel() for weight in weights]), strict=True):
        weight.grad.copy_(part.view(weight.shape))


def described(totals: Counter[str], count: int) -> str:
    return " ".join(f"{name} {value / count:.3f}" for name, value in totals.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("net", choices=list(RECIPES))
    parser.add_argument("steps", type=int, help="the learning rate falls to nothing over the last 60%% of them")
    parser.add_argument("--rate", type=float, default=1.5e-3)
    parser.add_argument("--from-shipped", action="store_true", help="start from the package's net")
    parser.add_argument("--processes", type=int, default=1, help="each adds a batch to every step, on one core")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    make_net, make_samples, loss, size = RECIPES[args.net]
    samples, held_out = (make_samples(args.data, args.work, held_out=flag) for flag in (False, True))
    checks = [stacked(held_out.batch(np.random.default_rng(seed), size)) for seed in range(24)]
    net = make_net().to(memory_format=torch.channels_last)
    if args.from_shipped:
        images = stacked(samples.batch(np.random.default_rng(0), 4 * size))["image"]
        load_shipped(net, args.net, images.permute(0, 3, 1, 2))
    average, path, first = copy.deepcopy(net).eval(), args.work / f"{args.net}.pt", 0
    learned = [weight for weight in net.parameters() if weight.requires_grad]
    groups = [{"params": [w for w in learned if (w.ndim > 1) == wide], "weight_decay": 0.05 * wide} for wide in (0, 1)]
    optimiser = torch.optim.AdamW(groups, fused=True)
    parts = {"net": net, "average": average, "optimiser": optimiser}
    if path.exists():
        saved = torch.load(path)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    pairs = [(a, b) for a, b in zip(average.state_dict().values(), net.state_dict().values(), strict=True) if a.ndim]
    rank = forked(args.processes, args.work)
    totals: Counter[str] = Counter()
    started = time.monotonic()
    for step in range(first + 1, args.steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = args.rate * min(step / WARM_UP_STEPS, 1, (1.005 - step / args.steps) / 0.6)
        batch = stacked(samples.batch(np.random.default_rng([step, 1 + rank]), size))
        terms = losses(net, loss, batch | {"image": recoloured(batch["image"])})
        optimiser.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        share_gradients(learned)
        if nn.utils.clip_grad_norm_(learned, 5).isfinite():
            optimiser.step()
        totals.update({name: term.item() for name, term in terms.items()})
        if step % 5 == 0:
            for averaged, current in pairs:
                averaged.lerp_(current, min(max(5 / AVERAGED_STEPS, 50 / step), 1))
        if not rank and (step % REPORT_STEPS == 0 or step == args.steps):
            torch.save(
                {"step": step} | {name: part.state_dict() for name, part in parts.items()}, path.with_suffix(".part")
            )
            path.with_suffix(".part").replace(path)
            checked: Counter[str] = Counter()
            with torch.no_grad():
                for batch in checks:
                    checked.update({name: term.item() for name, term in losses(average, loss, batch).items()})
            progress = f"{step} {time.monotonic() - started:.0f}s {described(totals, REPORT_STEPS)}"
            print(progress, "| held out:", described(checked, len(checks)), flush=True)
            totals.clear()


if __name__ == "__main__":
    main()
