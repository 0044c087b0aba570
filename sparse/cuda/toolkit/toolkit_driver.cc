#include "lacuna/sparse/cuda/toolkit/toolkit_driver.h"

#include "lacuna/sparse/cuda/toolkit/descriptors.h"
#include "lacuna/tensor/runtime/cuda/toolkit/handles.h"

namespace lacuna::cuda {
namespace {

cusparseHandle_t create_handle() {
  cusparseHandle_t handle = nullptr;
  check("cusparseCreate", cusparseCreate(&handle));
  return handle;
}

}  // namespace

SparseDriver* toolkit_sparse_driver() {
  static constinit ToolkitSparseDriver driver;
  return &driver;
}

cusparseHandle_t sparse_handle(NativeStream stream) {
  cusparseHandle_t handle = ThreadHandles<cusparseHandle_t, create_handle>::current();
  check("cusparseSetStream", cusparseSetStream(handle, stream));
  return handle;
}

}  // namespace lacuna::cuda
