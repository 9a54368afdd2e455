"""Turn a net's ONNX graph into one that computes in 8 bits, which takes less than half the time.

Channels are scaled to like ranges, and biases corrected (Nagel et al., 2019). Weights keep 7 bits, as processors
without VNNI add two products in 16 bits, and would overflow.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

GREY = 116  # The level that counts as 0, and pads the picture.
FLOAT_LAYERS = ("/cells/Conv", "/person/Conv", "/answer/Gemm")  # Their outputs are too wide for 8 bits.
LEVELS = 64  # Of a weight, on each side of 0.
BALANCE = 0.5  # How much of a channel's range is passed to weights that mix channels.


class Graph:
    """A graph in floats, with batches of (N, H, W, 3) pictures that show what values it meets."""

    def __init__(self, model: onnx.ModelProto, pictures: list[np.ndarray]) -> None:
        self.model, self.nodes, self.pictures = model, model.graph.node, pictures
        self.stored = {tensor.name: tensor for tensor in model.graph.initializer}

    def __getitem__(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.stored[name])

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        self.stored[name].CopyFrom(numpy_helper.from_array(values.astype(np.float32), name))

    def feeds(self) -> Iterator[dict[str, np.ndarray]]:
        for batch in self.pictures:
            centred = np.pad(batch.astype(np.float32) - GREY, [(0, 0)] * 3 + [(0, 1)])
            yield {"centred": centred.transpose(0, 3, 1, 2)}

    def values(self, names: list[str]) -> Iterator[list[np.ndarray]]:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        return (session.run(names, feed) for feed in self.feeds())

    def take_four_channels(self) -> None:
        """onnxruntime's quick convolutions want a multiple of four. The mean colour moves into the first bias."""
        subtraction, stem = self.nodes[:2]
        weights, shift = self[stem.input[1]], GREY - self[subtraction.input[1]]
        self[stem.input[2]] = self[stem.input[2]] + (weights * shift).sum(axis=(1, 2, 3))
        self[stem.input[1]] = np.pad(weights, [(0, 0), (0, 1), (0, 0), (0, 0)])
        stem.input[0] = "centred"
        self.model.graph.initializer.remove(self.stored[subtraction.input[1]])
        self.nodes.remove(subtraction)
        self.model.graph.input[0].CopyFrom(
            helper.make_tensor_value_info("centred", onnx.TensorProto.FLOAT, ["n", 4, "height", "width"])
        )

    def equalise(self) -> None:
        users = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                users[name].append(node)
        links = {}
        for maker in (node for node in self.nodes if node.op_type == "Conv"):
            name = maker.output[0]
            if [user.op_type for user in users[name]] == ["Relu"]:
                name = users[name][0].output[0]
            if {user.op_type for user in users[name]} == {"Conv"}:
                links[name] = maker
        peaks = [[abs(each).max(axis=(0, 2, 3)) for each in batch] for batch in self.values(list(links))]
        for (name, maker), seen in zip(links.items(), zip(*peaks, strict=True), strict=True):
            depthwise = all(self[user.input[1]].shape[1] == 1 for user in users[name])
            reach = np.mean(seen, axis=0) + np.max(seen, axis=0) / 2
            scale = np.maximum(reach / reach.max(), 0.03) ** (1 if depthwise else BALANCE)
            self[maker.input[1]] = self[maker.input[1]] / scale[:, None, None, None]
            self[maker.input[2]] = self[maker.input[2]] / scale
            for user in users[name]:
                self[user.input[1]] = self[user.input[1]] * _by_input(scale, self[user.input[1]])

    def round_weights(self) -> None:
        """Each bias makes up for what the rounding changes on average."""
        layers = [node for node in self.nodes if node.op_type == "Conv" and node.name not in FLOAT_LAYERS]
        means = [[each.mean(axis=(0, 2, 3)) for each in batch] for batch in self.values([n.input[0] for n in layers])]
        for layer, seen in zip(layers, zip(*means, strict=True), strict=True):
            weights = self[layer.input[1]]
            step = abs(weights).max(axis=(1, 2, 3), keepdims=True) / LEVELS + 1e-12
            self[layer.input[1]] = rounded = np.rint(weights / step) * step
            lost = (weights - rounded) * _by_input(np.mean(seen, axis=0), weights)
            self[layer.input[2]] = self[layer.input[2]] + lost.sum(axis=(1, 2, 3))


def _by_input(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A value for each input channel, shaped to multiply a plain or depthwise convolution's weights."""
    return values.reshape((-1, 1, 1, 1) if weights.shape[1] == 1 else (-1, 1, 1))


def quantised(model: onnx.ModelProto, pictures: list[np.ndarray]) -> onnx.ModelProto:
    """The new graph takes (N, H, W, 4) bytes of BGRA. A tensor's range is the mean of its ranges in the batches."""
    graph = Graph(model, pictures)
    graph.take_four_channels()
    graph.equalise()
    graph.round_weights()
    feeds, levels = graph.feeds(), {"scale": np.array(1, np.float32), "zero_point": np.array(GREY, np.uint8)}
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "net.onnx"))
        quantization.quantize_static(
            path,
            path,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=["Conv", "Gemm", "Add", "Relu", "Resize"],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=list(FLOAT_LAYERS),
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": {"centred": [levels]}},
        )
        model = onnx.load(path)
    rounding = next(node for node in model.graph.node if "centred" in node.input)
    rounding.CopyFrom(helper.make_node("Transpose", ["image"], rounding.output, perm=[0, 3, 1, 2]))
    model.graph.input[0].CopyFrom(
        helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, ["n", "height", "width", 4])
    )
    return model
