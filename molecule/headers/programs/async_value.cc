// XLA's futures, which its run time includes. It is only compiled, as linking needs TensorFlow's library.
#if __has_include("xla/tsl/concurrency/async_value_ref.h")
#include "xla/tsl/concurrency/async_value_ref.h"
#else
#include "tsl/concurrency/async_value_ref.h"
#endif
