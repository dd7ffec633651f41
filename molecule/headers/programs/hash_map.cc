// Abseil's containers, which nearly every file of TensorFlow includes.
#include "absl/container/internal/container_memory.h"

int main() { return 0; }
