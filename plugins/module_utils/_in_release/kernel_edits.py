"""Edits a copy of a traced function, so that each heavy operation runs on the kernel that is fast for its shape.

Where TensorFlow leaves oneDNN off, operations are given to oneDNN one by one. Where it has oneDNN on, convolutions are
kept from oneDNN's reference code. Runs inside a release, on Python 3.7 too.
"""

from __future__ import annotations

from typing import Any

from . import kernel_rules as rules
from .kernel_rules import Convolution

_PRODUCTS = ("MatMul", "BatchMatMulV2", "Einsum")
_CONVOLUTIONS = {
    **dict.fromkeys(("Conv2D", "Conv3D", "DepthwiseConv2dNative"), rules.FORWARD),
    **dict.fromkeys(
        ("Conv2DBackpropInput", "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"), rules.INPUT_GRADIENT
    ),
    **dict.fromkeys(
        ("Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter"), rules.WEIGHT_GRADIENT
    ),
}
_POOL_GRADIENTS = {"MaxPoolGrad": "MaxPool", "MaxPool3DGrad": "MaxPool3D"}
OPERATIONS = frozenset((*_PRODUCTS, *_CONVOLUTIONS, *_POOL_GRADIENTS))
_FLOAT32 = 1  # TensorFlow's numbers for these types.
_INT32 = 3
_OURS = "/tensorsmith_"


class Editor:
    def __init__(self, definition: Any, graph: Any, level: str, one_by_one: bool) -> None:
        """`definition` is the FunctionDef to edit, and `graph` is where it came from, which knows the shapes."""
        self._definition = definition
        self._graph = graph
        self._level = level
        self._one_by_one = one_by_one
        self._nodes = {node.name: node for node in definition.node_def}
        self.has_changed = False

    def edit(self) -> None:
        for node in list(self._nodes.values()):
            if node.op not in OPERATIONS or node.attr["T"].type != _FLOAT32:
                continue
            if node.op in _CONVOLUTIONS:
                self._edit_convolution(node)
            elif self._one_by_one and node.op in _PRODUCTS:
                self._give_to_onednn(node, "_Mkl")
            elif self._one_by_one:
                self._edit_pooling(node)

    def _edit_convolution(self, node: Any) -> None:
        convolution = self._describe(node)
        if convolution is None:
            return
        if not rules.is_fast(convolution, self._level):
            if not self._one_by_one:
                self._keep_from_onednn(node, convolution)
            return
        if rules.needs_padding_first(convolution, self._level):
            self._pad_first(node, convolution)
        if node.op == "Conv2D" and self._level == rules.MANY_SLOW and self._may_be_one_image(node):
            node = self._as_volume(node)
        if self._one_by_one:
            self._give_to_onednn(node, "_MklNative")

    def _describe(self, node: Any) -> Convolution | None:
        """None for a convolution that the rules do not cover."""
        operation = self._operation(node)
        if operation is None or operation.get_attr("data_format") not in (b"NHWC", b"NDHWC"):
            return None
        direction = _CONVOLUTIONS[node.op]
        image = (operation.outputs[0] if direction == rules.INPUT_GRADIENT else operation.inputs[0]).shape
        weights = (operation.outputs[0] if direction == rules.WEIGHT_GRADIENT else operation.inputs[1]).shape
        padding = operation.get_attr("padding").decode()
        if padding == "EXPLICIT" or not weights.is_fully_defined() or image.rank != weights.rank or not image[-1]:
            return None
        is_depthwise = node.op.startswith("Depthwise")
        return Convolution(
            direction=direction,
            image=tuple(image[1:-1]),
            kernel=tuple(weights[:-2]),
            strides=tuple(operation.get_attr("strides")[1:-1]),
            dilations=tuple(operation.get_attr("dilations")[1:-1]),
            channels=image[-1],
            padding=padding,
            groups=image[-1] // max(1, weights[-2]),
            depth_multiplier=weights[-1] if is_depthwise else 0,
        )

    def _operation(self, node: Any) -> Any:
        try:
            operation = self._graph.get_operation_by_name(node.name)
        except KeyError:
            return None
        return operation if operation.type == node.op else None

    def _may_be_one_image(self, node: Any) -> bool:
        return self._operation(node).inputs[0].shape[0] in (None, 1)

    def _give_to_onednn(self, node: Any, prefix: str) -> None:
        """As TensorFlow's own pass does for every operation when oneDNN is on."""
        from tensorflow.python.framework import op_def_registry

        registered = op_def_registry.get(prefix + node.op)
        if registered is None:
            return
        known = {attribute.name for attribute in registered.attr}
        for name in list(node.attr):
            if name not in known and not name.startswith("_"):
                del node.attr[name]
        node.op = registered.name
        node.attr["_kernel"].s = b"MklNameChangeOp"
        self.has_changed = True

    def _keep_from_onednn(self, node: Any, convolution: Convolution) -> None:
        """TensorFlow's pass leaves a gradient alone if its padding is explicit."""
        zeros = rules.same_padding(convolution)
        if zeros is None or len(zeros) != 2 or convolution.direction == rules.FORWARD:
            return
        # Only oneDNN has these gradients.
        if convolution.groups > 1 or max(convolution.dilations) > 1:
            return
        node.attr["padding"].s = b"EXPLICIT"
        node.attr["explicit_paddings"].list.i[:] = [0, 0, *zeros[0], *zeros[1], 0, 0]
        self.has_changed = True

    def _pad_first(self, node: Any, convolution: Convolution) -> None:
        zeros = rules.same_padding(convolution)
        if zeros is not None:
            amounts = self._constant(node, "amounts", [(0, 0), *zeros, (0, 0)])
            node.input[0] = self._add(node, "padded", "Pad", node.input[0], amounts)
            node.attr["padding"].s = b"VALID"

    def _as_volume(self, node: Any) -> Any:
        """For a batch of one image, TensorFlow gives oneDNN a layout of weights that only its reference code takes.

        So the image becomes a volume of depth one. Returns the new convolution, whose result the old node reshapes.
        """
        images = self._add(node, "volumes", "ExpandDims", node.input[0], self._constant(node, "depth_axis", 1))
        weights = self._add(node, "weights", "ExpandDims", node.input[1], self._constant(node, "first_axis", 0))
        result = self._add(node, "convolution", "Conv3D", images, weights)
        volumetric = self._definition.node_def[-1]
        volumetric.attr["padding"].s = node.attr["padding"].s
        volumetric.attr["data_format"].s = b"NDHWC"
        for name in ("strides", "dilations"):
            volumetric.attr[name].list.i[:] = [1, *self._operation(node).get_attr(name)]

        node.op = "Squeeze"
        node.input[:] = [result, *node.input[2:]]
        for name in set(node.attr) - {"T"}:
            del node.attr[name]
        node.attr["squeeze_dims"].list.i.append(1)
        return volumetric

    def _edit_pooling(self, gradient: Any) -> None:
        """oneDNN's gradient needs the positions of the maxima, which only its own pooling records."""
        pooling = self._nodes.get(gradient.input[1].partition(":")[0])
        if pooling is None or pooling.op != _POOL_GRADIENTS[gradient.op] or pooling.input[0] != gradient.input[0]:
            return
        operations = [self._operation(pooling), self._operation(gradient)]
        if None in operations:
            return
        window, strides, padding, layout = map(operations[0].get_attr, ("ksize", "strides", "padding", "data_format"))
        is_spatial = {window[0], window[-1], strides[0], strides[-1]} == {1}
        if not is_spatial or padding == b"EXPLICIT" or layout not in (b"NHWC", b"NDHWC"):
            return
        if [window, strides, padding] != [operations[1].get_attr(name) for name in ("ksize", "strides", "padding")]:
            return
        for node in (pooling, gradient):
            self._give_to_onednn(node, "_MklNative")
            node.attr["workspace_enabled"].b = True
        gradient.input.insert(3, f"{pooling.name}:workspace:0")

    def _constant(self, beside: Any, name: str, value: Any) -> str:
        import tensorflow as tf

        result = self._add(beside, name, "Const")
        node = self._definition.node_def[-1]
        del node.attr["T"]
        node.attr["dtype"].type = _INT32
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, tf.int32))
        return result

    def _add(self, beside: Any, name: str, operation: str, *inputs: str) -> str:
        """Returns the name of the new node's result."""
        node = self._definition.node_def.add(name=f"{beside.name}{_OURS}{name}", op=operation, device=beside.device)
        node.input.extend(inputs)
        node.attr["T"].type = _FLOAT32
        self.has_changed = True
        return f"{node.name}:output:0"
