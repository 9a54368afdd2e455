"""Write a trained net as ONNX, with its weights stored as 16-bit floats. It computes in 32 bits."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from .head import SIDE
from .shipped import HALF, WEIGHTS
from .train import RECIPES

SIGNATURES = {"person": ({2: "height", 3: "width"}, ["cells", "person"]), "head": ({0: "heads"}, ["answer"])}


def halve(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype == np.float32 and array.size > 1000:
            graph.node.insert(0, helper.make_node("Cast", [tensor.name + HALF], [tensor.name], to=tensor.data_type))
            tensor.CopyFrom(numpy_helper.from_array(array.astype(np.float16), tensor.name + HALF))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("net", choices=list(RECIPES))
    args = parser.parse_args()
    net, path = RECIPES[args.net][0]().eval(), WEIGHTS / f"{args.net}.onnx"
    net.load_state_dict(torch.load(args.work / f"{args.net}.pt")["average"])
    free_axes, outputs = SIGNATURES[args.net]
    example = torch.zeros(1, 3, *((256, 256) if args.net == "person" else (SIDE, SIDE)))
    names = {"input_names": ["image"], "output_names": outputs, "dynamic_axes": {"image": free_axes}}
    torch.onnx.export(net, (example,), path, opset_version=17, dynamo=False, **names)  # type: ignore[arg-type]
    model = onnx.load(path)
    halve(model.graph)
    onnx.save(model, path)


if __name__ == "__main__":
    main()
