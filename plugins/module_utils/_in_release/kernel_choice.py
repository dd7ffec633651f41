"""Runs an edited copy of each traced function in place of the function itself. kernel_edits.py makes the edits.

The graph that a script saves or differentiates stays as it was traced. Runs inside a release, on Python 3.7 too.
"""

from __future__ import annotations

import os
import re
import threading
import warnings
from typing import Any

from . import kernel_rules as rules
from .kernel_edits import OPERATIONS, Editor

_SUFFIX = "_tensorsmith"
# Operations whose functions TensorFlow's usual executor runs. Those of tf.data, for one, are left alone.
_CALLS = ("PartitionedCall", "StatefulPartitionedCall", "While", "StatelessWhile", "If", "StatelessIf")


class Copies:
    """The edited copies, by the name of each function that has been looked at."""

    def __init__(self, level: str, one_by_one: bool) -> None:
        self._level = level
        self._one_by_one = one_by_one
        self._lock = threading.RLock()
        self.names: dict[bytes, bytes] = {}

    def prepare(self, function: Any) -> None:
        import tensorflow as tf

        with self._lock:
            try:
                # With a GPU, it is not yet known where an operation will run.
                if len(tf.config.get_visible_devices()) == 1:
                    self._name_to_run(function)
            except Exception as error:
                warnings.warn(f"tensorsmith: TensorFlow picks this function's kernels itself: {error!r}", stacklevel=2)
            self.names.setdefault(function.name, function.name)

    def _name_to_run(self, function: Any) -> bytes:
        if function.name not in self.names:
            self.names[function.name] = self._copy(function) or function.name
        return self.names[function.name]

    def _copy(self, function: Any) -> bytes | None:
        from tensorflow.python.eager import context

        original = function.cached_definition
        if _is_for_xla(original) or not any(node.op in OPERATIONS or node.op in _CALLS for node in original.node_def):
            return None
        definition = type(original)()
        definition.CopyFrom(original)
        calls_a_copy = self._redirect_calls(definition, function.children)
        editor = Editor(definition, function.graph, self._level, self._one_by_one)
        editor.edit()
        if not editor.has_changed and not calls_a_copy:
            return None
        definition.signature.name += _SUFFIX
        context.context().add_function_def(definition)
        return bytes(definition.signature.name, "utf-8")

    def _redirect_calls(self, definition: Any, children: Any) -> bool:
        by_name = {child.name.decode(): child for child in children}
        has_changed = False
        for node in definition.node_def:
            if node.op not in _CALLS or _is_for_xla(node):
                continue
            for attribute in node.attr.values():
                if attribute.HasField("func") and attribute.func.name in by_name:
                    name = self._name_to_run(by_name[attribute.func.name]).decode()
                    has_changed |= name != attribute.func.name
                    attribute.func.name = name
        return has_changed


def install() -> None:
    """TensorFlow must have been imported."""
    from tensorflow.python.util import _pywrap_util_port

    level = os.environ.get(rules.VARIABLE)
    if level not in (rules.ALL_FAST, rules.FEW_SLOW, rules.MANY_SLOW):
        return
    if _pywrap_util_port.IsMklEnabled():
        _run_copies(Copies(level, one_by_one=False))
    elif os.environ.get("TF_ENABLE_ONEDNN_OPTS") == rules.ONE_BY_ONE:
        _run_copies(Copies(level, one_by_one=True))


def _run_copies(copies: Copies) -> None:
    import tensorflow as tf
    from tensorflow.python.eager.context import Context
    from tensorflow.python.eager.polymorphic_function.atomic_function import AtomicFunction

    call_flat = AtomicFunction.call_flat
    call_function = Context.call_function
    remove_function = Context.remove_function
    names = copies.names

    def prepare_and_call(function: Any, *tensors: Any) -> Any:
        if function.name not in names and tf.executing_eagerly():
            copies.prepare(function)
        return call_flat(function, *tensors)

    def call_the_copy(context: Any, name: bytes, *arguments: Any, **options: Any) -> Any:
        try:
            return call_function(context, names.get(name, name), *arguments, **options)
        except tf.errors.OpError as error:
            # TensorFlow finds the script's own lines by the names in the message.
            error._message = re.sub(rf"{_SUFFIX}(?=[}}\]])", "", error.message)
            raise

    def remove_both(context: Any, name: bytes) -> None:
        copy = names.pop(name, name)
        remove_function(context, name)
        if copy != name:
            remove_function(context, copy)

    AtomicFunction.call_flat = prepare_and_call
    Context.call_function = call_the_copy
    Context.remove_function = remove_both


def _is_for_xla(node_or_definition: Any) -> bool:
    attributes = node_or_definition.attr
    return "_XlaMustCompile" in attributes and bool(attributes["_XlaMustCompile"].b)
