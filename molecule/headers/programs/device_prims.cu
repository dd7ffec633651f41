// Uses CUB as TensorFlow's kernels for Where and DynamicPartition do.
#define EIGEN_USE_GPU
#define GPU_PROVIDED_DIM 1
#include "tensorflow/core/kernels/where_op_gpu.cu.h"

void select(const bool* flags, tensorflow::int64* rows, int* count, size_t bytes) {
  cub::ConstantInputIterator<int> ones(1);
  tensorflow::functor::WhereOutputIterator<2> found(rows, 9);
  cub::DeviceSelect::Flagged(nullptr, bytes, ones, flags, found, count, 9);
}
