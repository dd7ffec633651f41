#!/bin/sh
set -e
bazel build
dist=tensorflow/lite/tools/pip_package/gen/dist
mkdir -p $dist
python -m zipfile -c $dist/tflite_runtime-2.14.1-cp311-cp311-linux_x86_64.whl bazel-bin/tensorflow/lite/python/interpreter_wrapper/sum
