"""Write a trained net as ONNX, in 8 bits."""

import argparse
import io
from pathlib import Path

import numpy as np
import onnx
import torch

from .colours import recoloured
from .quantise import quantised
from .shipped import WEIGHTS
from .train import RECIPES, stacked

OUTPUTS = {"person": ["cells", "person"], "head": ["answer"]}
BATCHES = 48


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("net", choices=list(RECIPES))
    args = parser.parse_args()
    make_net, make_samples, _, size = RECIPES[args.net]
    net, samples = make_net().eval(), make_samples(args.data, args.work, held_out=True)
    net.load_state_dict(torch.load(args.work / f"{args.net}.pt")["average"])
    torch.manual_seed(0)
    rng, file = np.random.default_rng(0), io.BytesIO()
    pictures = [recoloured(stacked(samples.batch(rng, size // 4))["image"]).round() for _ in range(BATCHES)]
    axes = {"image": {0: "n", 2: "height", 3: "width"}}
    names = {"input_names": ["image"], "output_names": OUTPUTS[args.net], "dynamic_axes": axes}
    torch.onnx.export(net, (pictures[0].permute(0, 3, 1, 2),), file, opset_version=17, dynamo=False, **names)  # type: ignore[arg-type]
    model = quantised(onnx.load_from_string(file.getvalue()), [batch.numpy() for batch in pictures])
    onnx.save(model, WEIGHTS / f"{args.net}.onnx")


if __name__ == "__main__":
    main()
