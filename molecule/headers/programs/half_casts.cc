// Takes float16 to float32 and back through Eigen's vector code, as the kernels for matrices of halves do.
#include <cstdio>

#include "Eigen/Core"

int main() {
  const int size = 131;
  Eigen::Array<Eigen::half, Eigen::Dynamic, 1> halves(size);
  for (int i = 0; i < size; i++) halves(i) = Eigen::half(i);
  Eigen::ArrayXf floats = (halves + Eigen::half(1)).cast<float>();
  halves = (floats * 2).cast<Eigen::half>();
  int wrong = 0;
  for (int i = 0; i < size; i++) wrong += float(halves(i)) != 2 * (i + 1);
  std::printf("%d wrong\n", wrong);
  return wrong != 0;
}
