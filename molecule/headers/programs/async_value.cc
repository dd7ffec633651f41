// XLA's futures, which its run time includes.
#if __has_include("xla/tsl/concurrency/async_value_ref.h")
#include "xla/tsl/concurrency/async_value_ref.h"
#else
#include "tsl/concurrency/async_value_ref.h"
#endif

int main() { return 0; }
