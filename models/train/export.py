"""Writes a network as a lean ONNX graph, in fp32 or in int8 with fixed activation scales."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from network import Layer, Network

MICROSOFT = {"Attention", "QAttention", "MatMulIntegerToFloat", "Gelu"}
# Eight-bit weights can saturate on x86 processors without VNNI.
WEIGHT_STEPS = 63
# The share of activations that may be clipped, for a finer scale.
CLIPPED = 2e-6
OUTLIER_TO_MEDIAN = 2.0

Activations = dict[nn.Module, Tensor]
# From each channel's largest input and largest weight, what its input is divided by.
Shrink = Callable[[Tensor, Tensor], Tensor]


def _evenly(inputs: Tensor, weights: Tensor) -> Tensor:
    return (inputs / weights).sqrt()


def _outliers_only(inputs: Tensor, _: Tensor) -> Tensor:
    """After GELU most values are tiny, and need the finest steps that the other channels allow."""
    return (inputs / (OUTLIER_TO_MEDIAN * inputs.median())).clamp(min=1)


def sample_activations(network: Network, sequences: Sequence[Sequence[int]]) -> Activations:
    """The inputs of each linear layer, a row for each token."""
    seen: dict[nn.Module, list[Tensor]] = {}

    def keep(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        seen.setdefault(module, []).append(inputs[0].flatten(0, -2).half())

    linear = [module for module in network.layers.modules() if isinstance(module, nn.Linear)]
    hooks = [module.register_forward_pre_hook(keep) for module in linear]
    network.infer(sequences)
    for hook in hooks:
        hook.remove()
    return {module: torch.cat(parts) for module, parts in seen.items()}


class Graph:
    def __init__(self, activations: Activations | None) -> None:
        self.activations = activations
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.table: TensorProto | None = None

    def _name(self, value: object) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: object, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}{len(self.nodes)}"
        domain = "com.microsoft" if kind in MICROSOFT else ""
        names = [self._name(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def norm(self, hidden: str, norm: nn.LayerNorm, output: str = "") -> str:
        """Spelt out, because ONNX Runtime's LayerNormalization takes as long as all the matrix products."""
        width = len(norm.weight)
        centred = self.op("Sub", hidden, self.op("ReduceMean", hidden, axes=[-1]))
        squares = self.op("ReduceSum", self.op("Mul", centred, centred), [-1])
        length = self.op("Sqrt", self.op("Add", squares, np.float32(norm.eps * width)))
        unit = self.op("Mul", centred, self.op("Reciprocal", length))
        return self.op("Add", self.op("Mul", unit, norm.weight * width**0.5), norm.bias, output=output)

    def dense(self, hidden: str, linear: nn.Linear, output: str = "") -> str:
        return self.op("Add", self.op("MatMul", hidden, linear.weight.T), linear.bias, output=output)

    def _quantise(self, hidden: str, linear: nn.Linear, shrink: Shrink | None) -> tuple[Any, ...]:
        """Input, weights, their two scales, the input's zero point and the bias."""
        assert self.activations is not None
        inputs, weight = self.activations[linear].float(), linear.weight.detach()
        if shrink:
            # A few channels are huge; the weights take over part of their range.
            spread = shrink(inputs.abs().amax(0), weight.abs().amax(0))
            hidden, inputs, weight = self.op("Mul", hidden, 1 / spread), inputs / spread, weight * spread
        low, high = np.quantile(inputs.numpy(), [CLIPPED, 1 - CLIPPED])
        scale = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / scale))
        weight_scale = weight.abs().amax(1) / WEIGHT_STEPS
        steps = _round_with_feedback(weight / weight_scale[:, None], inputs)
        seen = ((inputs / float(scale)).round() + int(zero)).clamp(0, 255).mean(0) - int(zero)
        drift = weight @ inputs.mean(0) - (steps * weight_scale[:, None]) @ (seen * float(scale))
        quantised = self.op("QuantizeLinear", hidden, scale, zero)
        return quantised, steps.T.to(torch.int8), scale, weight_scale, zero, linear.bias + drift

    def linear(self, hidden: str, linear: nn.Linear, shrink: Shrink | None = None) -> str:
        if self.activations is None:
            return self.dense(hidden, linear)
        *operands, bias = self._quantise(hidden, linear, shrink)
        return self.op("MatMulIntegerToFloat", *operands, "", bias)

    def layer(self, hidden: str, mask: str, layer: Layer, output: str) -> str:
        if self.activations is None:
            context = self.op(
                "Attention", hidden, layer.attend.weight.T, layer.attend.bias, mask, num_heads=layer.heads
            )
        else:
            inputs, weight, scale, weight_scale, zero, bias = self._quantise(hidden, layer.attend, _evenly)
            context = self.op(
                "QAttention", inputs, weight, bias, scale, weight_scale, mask, zero, num_heads=layer.heads
            )
        hidden = self.norm(self.op("Add", hidden, self.linear(context, layer.mix)), layer.mix_norm)
        widened = self.op("Gelu", self.linear(hidden, layer.widen, _evenly))
        narrowed = self.linear(widened, layer.narrow, _outliers_only)
        return self.norm(self.op("Add", hidden, narrowed), layer.narrow_norm, output)

    def tokens(self, table: Tensor) -> str:
        if self.activations is None:
            return self.op("Gather", table, "input_ids")
        scales = table.abs().amax(1, keepdim=True) / 127
        self.table = numpy_helper.from_array((table / scales).round().to(torch.int8).numpy(), "token_table")
        steps = self.op("Gather", self.table.name, "input_ids")
        return self.op("Mul", self.op("Cast", steps, to=TensorProto.FLOAT), self.op("Gather", scales, "input_ids"))


def _round_with_feedback(weight: Tensor, inputs: Tensor) -> Tensor:
    """Rounds column by column, and lets the later columns make up for each error (GPTQ)."""
    moments = inputs.T @ inputs / len(inputs)
    moments += 0.01 * moments.diag().mean() * torch.eye(len(moments))
    factor = torch.linalg.cholesky(torch.linalg.inv(moments.double()), upper=True).float()
    columns = weight.T.clone()
    for at in range(len(columns)):
        rounded = columns[at].round().clamp(-WEIGHT_STEPS, WEIGHT_STEPS)
        columns[at + 1 :] -= factor[at, at + 1 :, None] * ((columns[at] - rounded) / factor[at, at])
        columns[at] = rounded
    return columns.T


def write(network: Network, path: Path, activations: Activations | None, with_head: bool = True) -> None:
    """With no `activations` the graph is fp32. With no head it gives the last hidden state."""
    graph = Graph(activations)
    length = graph.op("Shape", "input_ids", start=1)
    positions = graph.op("Slice", network.positions[:256], [0], length)
    hidden = graph.norm(graph.op("Add", graph.tokens(network.tokens), positions), network.norm)
    mask = graph.op("Cast", "attention_mask", to=TensorProto.INT32)
    for layer in network.stack:
        hidden = graph.layer(hidden, mask, layer, "last_hidden_state" if layer is network.stack[-1] else "")
    width = network.tokens.shape[1]
    outputs: dict[str, list[str | int]] = {hidden: ["batch", "tokens", width]}
    if with_head:
        real = graph.op("Cast", "attention_mask", to=TensorProto.FLOAT)
        shares = graph.op("Unsqueeze", graph.op("Div", real, graph.op("ReduceSum", real, [1])), [1])

        def mean(states: str) -> str:
            return graph.op("Squeeze", graph.op("MatMul", shares, states), [1])

        features = graph.op("Relu", graph.dense(hidden, network.features))
        masked = graph.op("Mul", features, graph.op("Unsqueeze", real, [2]))
        pooled = graph.op("Concat", mean(features), graph.op("ReduceMax", masked, axes=[1], keepdims=0), axis=1)
        outputs = {
            graph.dense(mean(hidden), network.project, "sentence_embedding"): ["batch", width],
            graph.dense(pooled, network.head, "attack_logits"): ["batch", network.head.out_features],
        }
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in outputs.items()]
    if graph.table:
        inputs.append(helper.make_tensor_value_info(graph.table.name, TensorProto.INT8, graph.table.dims))
    proto = helper.make_graph(graph.nodes, "encoder", inputs, results, graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    path.parent.mkdir(parents=True, exist_ok=True)
    model = helper.make_model(proto, opset_imports=opsets, ir_version=8).SerializeToString()
    if graph.table:
        # Protobuf merges messages that follow each other. So the whole file is an ordinary model, while its
        # first part alone takes the table as an input, which the scanner passes without copying it.
        layout = {"graph_bytes": len(model), "shape": list(graph.table.dims)}
        path.with_name("token_table.json").write_text(json.dumps(layout) + "\n")
        model += onnx.ModelProto(graph=onnx.GraphProto(initializer=[graph.table])).SerializeToString()
    path.write_bytes(model)
