// What a kernel and the rest of TensorFlow must agree on, whichever CPU each was compiled for.
#include <cstdint>
#include <type_traits>

#include "Eigen/Core"

struct WithMatrix {
  char before;
  Eigen::Matrix4f matrix;
};

static_assert(sizeof(WithMatrix) == 128, "the struct has another size");
static_assert(EIGEN_DEFAULT_ALIGN_BYTES == 64, "the heap has another alignment");
static_assert(std::is_same<decltype(Eigen::half().x), std::uint16_t>::value, "a half goes in another register");
