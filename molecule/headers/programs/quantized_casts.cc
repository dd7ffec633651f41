// Casts to TensorFlow's quantized types as its kernels do, and counts the values that differ from a plain loop's.
#include <cstdio>

#include "unsupported/Eigen/CXX11/Tensor"
#if __has_include("xla/tsl/framework/fixedpoint/FixedPoint.h")
#include "xla/tsl/framework/fixedpoint/FixedPoint.h"
#elif __has_include("tsl/framework/fixedpoint/FixedPoint.h")
#include "tsl/framework/fixedpoint/FixedPoint.h"
#else
#include "tensorflow/tsl/framework/fixedpoint/FixedPoint.h"
#endif

template <typename From, typename To>
int wrong_casts(int least) {
  Eigen::Tensor<From, 1> values(256 + 67);
  for (int i = 0; i < values.size(); i++) values(i) = From(least + i % 256);
  Eigen::Tensor<To, 1> cast = values.template cast<To>();
  int wrong = 0;
  for (int i = 0; i < values.size(); i++) wrong += cast(i).value != least + i % 256;
  return wrong;
}

int main() {
  int wrong = wrong_casts<float, Eigen::QInt8>(-128) + wrong_casts<float, Eigen::QUInt8>(0) +
              wrong_casts<Eigen::QInt32, Eigen::QInt8>(-128) + wrong_casts<float, Eigen::QInt32>(-9);
  std::printf("%d wrong\n", wrong);
  return wrong != 0;
}
