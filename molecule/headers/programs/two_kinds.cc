// One source for both kinds of object in a split build. With -DHOT it is a kernel, and without it the rest of
// TensorFlow. Both use the same templates of Eigen's, so the linker has to choose between their copies.
#define EIGEN_USE_THREADS
#include <cstdio>

#include "unsupported/Eigen/CXX11/Tensor"

struct Report {
  int struct_bytes;
  bool matrix_is_fused;
  bool tensor_is_fused;
};

namespace {

struct WithMatrix {
  char before;
  Eigen::Matrix4f matrix;
};

// The square of this number does not fit a float. Only a fused multiply-add, which the baseline lacks, keeps its tail.
constexpr float kNumber = 1.0f + 1.0f / 8192;
constexpr float kRoundedSquare = 1.0f + 1.0f / 4096;
constexpr int kSize = 96;

template <typename Matrix>
void Fill(Matrix& left, Matrix& right) {
  left.setZero();
  right.setZero();
  left(0, 0) = -kRoundedSquare;
  right(0, 0) = 1;
  left(0, 8) = kNumber;
  right(8, 0) = kNumber;
}

bool MatrixIsFused() {
  Eigen::MatrixXf left(kSize, kSize), right(kSize, kSize);
  Fill(left, right);
  Eigen::MatrixXf product = left * right;
  return product(0, 0) != 0;
}

bool TensorIsFused() {
  Eigen::ThreadPool pool(2);
  Eigen::ThreadPoolDevice device(&pool, 2);
  Eigen::Tensor<float, 2> left(kSize, kSize), right(kSize, kSize), product(kSize, kSize);
  Fill(left, right);
  Eigen::array<Eigen::IndexPair<int>, 1> inner = {Eigen::IndexPair<int>(1, 0)};
  product.device(device) = left.contract(right, inner);
  return product(0, 0) != 0;
}

Report Look() { return {sizeof(WithMatrix), MatrixIsFused(), TensorIsFused()}; }

}  // namespace

#ifdef HOT
Report LookInKernel() { return Look(); }
#else
Report LookInKernel();

int main() {
  for (const Report& each : {Look(), LookInKernel()}) {
    std::printf("%d %d %d\n", each.struct_bytes, each.matrix_is_fused, each.tensor_is_fused);
  }
}
#endif
