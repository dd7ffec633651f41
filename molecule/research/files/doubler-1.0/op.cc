#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

struct Twice : tf::OpKernel {
  using tf::OpKernel::OpKernel;

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& given = context->input(0);
    tf::Tensor* result = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, given.shape(), &result));
    for (long i = 0; i < given.NumElements(); ++i) result->flat<float>()(i) = 2 * given.flat<float>()(i);
  }
};

REGISTER_OP("Twice").Input("given: float").Output("result: float");
REGISTER_KERNEL_BUILDER(Name("Twice").Device(tf::DEVICE_CPU), Twice);
