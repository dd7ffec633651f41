"""The rules for operations that only move values: the shapes that they give, and those that they refuse.

Runs under a release's own Python, 3.7 at the oldest. A rule may ask more of a shape than TensorFlow does, as TensorFlow
then computes the call. It must never ask less.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy

from .proof import Facts, Step
from .sizes import OpenSize, Size, product

# These pass their operand on. CheckNumerics has nothing to find, as every value is proven finite.
IDENTITIES = ("Identity", "StopGradient", "Snapshot", "PreventGradient", "CheckNumerics", "EnsureShape")


def _moved(step: Step, sources: list[Facts], shape: list[Size], move: Callable[..., Any] | None = None) -> list[Facts]:
    """`move` does the same to arrays. It is used on the small ones that hold sizes."""
    result = step.copy_of(sources, shape)
    has_values = not result.is_float and all(each.value is not None for each in sources)
    if move and has_values and not any(isinstance(size, OpenSize) for size in shape):
        result.value = numpy.asarray(move(*(each.value.astype(object) for each in sources)), object)
    return [result]


def _reshaped(step: Step, shape: list[Size]) -> list[Facts]:
    return _moved(step, step.operands[:1], shape, lambda value: value.reshape(shape))


def _identity(step: Step) -> list[Facts]:
    shape = list(step.operands[0].shape)
    if step.operation.type == "EnsureShape":
        for size, declared in zip(shape, step.attribute("shape").dim):
            if declared.size >= 0:
                step.proof.require_equal(size, declared.size)
    return _reshaped(step, shape)


def _shape(step: Step) -> list[Facts]:
    results = []
    for number, operand in enumerate(step.operands):
        sizes = product(operand.shape) if step.operation.type == "Size" else operand.shape
        value = numpy.array(sizes, object)
        results.append(step.result(value.shape, 0, 0, output=number))
        results[-1].value = value
    return results


def _reshape(step: Step) -> list[Facts]:
    before = list(step.operands[0].shape)
    shape: list[Size] = numpy.array(step.sizes(1), object).reshape(-1).tolist()
    if -1 in shape:
        left = list(before)
        divisors = []
        for size in shape:
            if size in left:
                left.remove(size)
            elif size != -1:
                divisors.append(size)
        shape[shape.index(-1)] = product(left) // product(divisors)
    step.proof.require_equal(product(before), product(shape))
    return _reshaped(step, shape)


def _expand_dims(step: Step) -> list[Facts]:
    shape = list(step.operands[0].shape)
    shape.insert(step.axes(1, len(shape) + 1)[0], 1)
    return _reshaped(step, shape)


def _squeeze(step: Step) -> list[Facts]:
    shape = step.operands[0].shape
    named = [axis % len(shape) for axis in step.attribute("squeeze_dims")]
    axes = named or [axis for axis, size in enumerate(shape) if size == 1]
    for axis, size in enumerate(shape):
        if axis in axes:
            step.proof.require_equal(size, 1)
        elif not named:
            step.proof.require_at_most(2, size)
    return _reshaped(step, [size for axis, size in enumerate(shape) if axis not in axes])


def _transpose(step: Step) -> list[Facts]:
    shape = step.operands[0].shape
    order = step.axes(1, len(shape))
    return _moved(step, step.operands[:1], [shape[axis] for axis in order], lambda value: value.transpose(order))


def _common_shape(step: Step, parts: list[Facts], but_for_axis: int = -1) -> list[Size]:
    shape = list(parts[0].shape)
    for part in parts[1:]:
        for axis, size in enumerate(part.shape):
            if axis != but_for_axis:
                shape[axis] = step.proof.require_equal(shape[axis], size)
    return shape


def _concatenate(step: Step) -> list[Facts]:
    parts = step.operands[:-1]
    (axis,) = step.axes(-1, len(parts[0].shape))
    shape = _common_shape(step, parts, axis)
    shape[axis] = sum(part.shape[axis] for part in parts)
    return _moved(step, parts, shape, lambda *values: numpy.concatenate(values, axis))


def _pack(step: Step) -> list[Facts]:
    shape = _common_shape(step, step.operands)
    axis = step.attribute("axis") % (len(shape) + 1)
    shape.insert(axis, len(step.operands))
    return _moved(step, step.operands, shape, lambda *values: numpy.stack(values, axis))


def _unpack(step: Step) -> list[Facts]:
    whole = step.operands[0]
    shape = list(whole.shape)
    axis = step.attribute("axis")
    step.proof.require_equal(shape.pop(axis), step.attribute("num"))
    results = [step.copy_of([whole], shape, number) for number in range(step.attribute("num"))]
    if whole.value is not None and not whole.is_float:
        for number, result in enumerate(results):
            result.value = numpy.asarray(whole.value.take(number, axis), object)
    return results


def _split(step: Step) -> list[Facts]:
    is_even = step.operation.type == "Split"
    whole = step.operands[1 if is_even else 0]
    (axis,) = step.axes(0 if is_even else 2, len(whole.shape))
    count = step.attribute("num_split")
    lengths = [whole.shape[axis] // count] * count if is_even else step.sizes(1)
    if -1 in lengths:
        lengths[lengths.index(-1)] = whole.shape[axis] - (sum(lengths) + 1)
    step.proof.require_equal(sum(lengths), whole.shape[axis])
    return [
        step.copy_of([whole], [*whole.shape[:axis], length, *whole.shape[axis + 1 :]], number)
        for number, length in enumerate(lengths)
    ]


def _slice(step: Step) -> list[Facts]:
    shape = []
    for size, begin, length in zip(step.operands[0].shape, step.sizes(1), step.sizes(2)):
        shape.append(size - begin if length == -1 else length)
        step.proof.require_at_most(0, begin)
        step.proof.require_at_most(begin + shape[-1], size)
    cuts = tuple(slice(begin, begin + length) for begin, length in zip(step.sizes(1), shape))
    is_known = step.operands[1].is_constant
    return _moved(step, step.operands[:1], shape, (lambda value: value[cuts]) if is_known else None)


def _strided_slice(step: Step) -> list[Facts]:
    cuts = _cuts_of(step)
    sizes = list(step.operands[0].shape)
    cut_axes = sum(cut is not None and cut is not Ellipsis for cut in cuts)
    shape: list[Size] = []
    for cut in cuts:
        if cut is None:
            shape.append(1)
        elif cut is Ellipsis:
            for _ in range(len(step.operands[0].shape) - cut_axes):
                shape.append(sizes.pop(0))
        elif isinstance(cut, slice):
            shape.append(_length_of(step, cut, sizes.pop(0)))
        else:
            size = sizes.pop(0)
            step.proof.require_at_most(_position(step, cut, size) + 1, size)
    is_known = all(each.is_constant for each in step.operands[1:])
    return _moved(step, step.operands[:1], shape + sizes, (lambda value: value[tuple(cuts)]) if is_known else None)


def _cuts_of(step: Step) -> list[Any]:
    """As the subscripts that Python would write."""
    cuts: list[Any] = []
    for number, (begin, end, stride) in enumerate(zip(step.sizes(1), step.sizes(2), step.constant(3).tolist())):
        kinds = ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
        masks = {kind for kind in kinds if step.attribute(f"{kind}_mask") >> number & 1}
        if "ellipsis" in masks:
            cuts.append(Ellipsis)
        elif "new_axis" in masks:
            cuts.append(None)
        elif "shrink_axis" in masks:
            cuts.append(begin)
        else:
            cuts.append(slice(None if "begin" in masks else begin, None if "end" in masks else end, stride))
    return cuts


def _position(step: Step, index: Size, size: Size) -> Size:
    """Counted from the start, and required to be within the axis."""
    position = size + index if isinstance(index, int) and index < 0 else index
    step.proof.require_at_most(0, position)
    step.proof.require_at_most(position, size)
    return position


def _length_of(step: Step, cut: slice, size: Size) -> Size:
    if isinstance(size, int) and not any(isinstance(each, OpenSize) for each in (cut.start, cut.stop)):
        return len(range(size)[cut])
    if cut.step < 0 and (cut.start, cut.stop) != (None, None):
        raise step.refusal("backwards over part of an open axis")
    begin = 0 if cut.start is None else _position(step, cut.start, size)
    end = size if cut.stop is None else _position(step, cut.stop, size)
    stride: int = abs(cut.step)
    return (end - begin + stride - 1) // stride


def _padded_shape(step: Step, sizes: tuple[Size, ...], paddings: list[list[Size]]) -> list[Size]:
    for edges in paddings:
        for edge in edges:
            step.proof.require_at_most(0, edge)
    return [size + before + after for size, (before, after) in zip(sizes, paddings)]


def _pad(step: Step) -> list[Facts]:
    source = step.operands[0]
    result = step.copy_of([source, *step.operands[2:]], _padded_shape(step, source.shape, step.sizes(1)))
    if step.operation.type == "Pad":
        result.low = min(result.low, 0)
        result.high = max(result.high, 0)
    if step.operation.type == "MirrorPad":
        for size, edges in zip(source.shape, step.sizes(1)):
            for edge in edges:
                step.proof.require_at_most(edge, size - 1 if step.attribute("mode") == "REFLECT" else size)
    return [result]


def _tile(step: Step) -> list[Facts]:
    return _moved(step, step.operands[:1], [size * times for size, times in zip(step.operands[0].shape, step.sizes(1))])


def _broadcast_to(step: Step) -> list[Facts]:
    shape = step.sizes(1)
    for size, target in zip(step.proof.broadcast(step.operands[0].shape, shape), shape):
        step.proof.require_equal(size, target)
    return _moved(step, step.operands[:1], shape)


def _fill(step: Step) -> list[Facts]:
    return _moved(step, step.operands[1:], step.sizes(0))


def _like(step: Step) -> list[Facts]:
    value = int(step.operation.type == "OnesLike")
    return [step.result(step.operands[0].shape, value, value, exact=True)]


def _range(step: Step) -> list[Facts]:
    if step.operands[0].is_float or step.constant(2) < 1:
        raise step.refusal("but of rising whole numbers")
    stride = step.sizes(2)
    return _moved(step, step.operands[:2], [(step.sizes(1) - step.sizes(0) + stride - 1) // stride])


def _reverse(step: Step) -> list[Facts]:
    axes = tuple(step.axes(1, len(step.operands[0].shape)))
    return _moved(step, step.operands[:1], list(step.operands[0].shape), lambda value: numpy.flip(value, axes))


def _gather(step: Step) -> list[Facts]:
    table, indices = step.operands[:2]
    (axis,) = step.axes(2, len(table.shape))
    rows = table.shape[axis]
    if step.attribute("batch_dims"):
        raise step.refusal("with batch axes")
    if isinstance(rows, OpenSize):
        step.proof.require_at_most(0, int(step.constant(1).min()))
        step.proof.require_at_most(int(step.constant(1).max()) + 1, rows)
    else:
        step.proof.confine(indices, 0, rows - 1)
    shape = [*table.shape[:axis], *indices.shape, *table.shape[axis + 1 :]]
    return _moved(
        step, [table], shape, (lambda value: value.take(indices.value, axis)) if indices.is_constant else None
    )


def _one_hot(step: Step) -> list[Facts]:
    shape = list(step.operands[0].shape)
    depth = step.constant(1).item()
    step.proof.confine(step.operands[0], 0, depth - 1)
    shape.insert(step.attribute("axis") % (len(shape) + 1), depth)
    return _moved(step, step.operands[2:], shape)


def _space_to_batch(step: Step) -> list[Facts]:
    source = step.operands[0]
    blocks = step.constant(1).tolist()
    padded = _padded_shape(step, source.shape[1:], step.sizes(2))
    for size, block in zip(padded, blocks):
        step.proof.require_equal(size % block, 0)
    middle = [size // block for size, block in zip(padded, blocks)]
    shape = [source.shape[0] * product(blocks), *middle, *source.shape[1 + len(blocks) :]]
    return [step.result(shape, min(source.low, 0), max(source.high, 0), source.exact)]


def _batch_to_space(step: Step) -> list[Facts]:
    source = step.operands[0]
    blocks = step.constant(1).tolist()
    step.proof.require_equal(source.shape[0] % product(blocks), 0)
    cropped = _padded_shape(step, (0,) * len(blocks), step.sizes(2))
    middle = [size * block - crop for size, block, crop in zip(source.shape[1:], blocks, cropped)]
    return _moved(step, [source], [source.shape[0] // product(blocks), *middle, *source.shape[1 + len(blocks) :]])


def _depth_to_space(step: Step) -> list[Facts]:
    if step.attribute("data_format") != "NHWC":
        raise step.refusal("with channels first")
    batch, height, width, channels = step.operands[0].shape
    block = step.attribute("block_size")
    step.proof.require_equal(channels % block**2, 0)
    return _moved(step, step.operands, [batch, height * block, width * block, channels // block**2])


RULES: dict[str, Callable[[Step], list[Facts]]] = {
    **dict.fromkeys(IDENTITIES, _identity),
    **dict.fromkeys(("Shape", "ShapeN", "Size"), _shape),
    **dict.fromkeys(("Split", "SplitV"), _split),
    **dict.fromkeys(("Pad", "PadV2", "MirrorPad"), _pad),
    **dict.fromkeys(("ZerosLike", "OnesLike"), _like),
    "BatchToSpaceND": _batch_to_space,
    "BroadcastTo": _broadcast_to,
    "ConcatV2": _concatenate,
    "DepthToSpace": _depth_to_space,
    "ExpandDims": _expand_dims,
    "Fill": _fill,
    "GatherV2": _gather,
    "OneHot": _one_hot,
    "Pack": _pack,
    "Range": _range,
    "Reshape": _reshape,
    "ReverseV2": _reverse,
    "Slice": _slice,
    "SpaceToBatchND": _space_to_batch,
    "Squeeze": _squeeze,
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unpack": _unpack,
}
