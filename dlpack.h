#pragma once

/// \file
/// Exchanges dense tensors with other libraries through your own DLPack (1.0 or later), without
/// copying. On CUDA, order the other library's stream with current_stream() yourself.

#include <algorithm>
#include <memory>

#include <dlpack/dlpack.h>

#include "lacuna/lacuna.h"

namespace lacuna {

namespace dlpack {

inline DLDataType describe(DType dtype) {
  uint8_t code = is_floating_point(dtype) ? kDLFloat : is_signed(dtype) ? kDLInt : kDLUInt;
  if (dtype == kBool) code = kDLBool;
  if (dtype == kBFloat16) code = kDLBfloat;
  return {code, static_cast<uint8_t>(8 * element_size(dtype)), 1};
}

inline DType dtype_of(DLDataType type) {
  for (int i = 0; i <= static_cast<int>(kDouble); ++i) {
    const DLDataType own = describe(static_cast<DType>(i));
    if (own.code == type.code && own.bits == type.bits && type.lanes == 1)
      return static_cast<DType>(i);
  }
  fail("fromDLPack", "Lacuna has no dtype of code ", +type.code, " with ", +type.bits, " bits and ",
       type.lanes, " lanes");
}

inline Device device_of(DLDevice device) {
  if (device.device_type == kDLCUDA) return {kCUDA, device.device_id};
  if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost)
    fail("fromDLPack", "Lacuna has no device of type ", +device.device_type);
  return kCPU;
}

template <class Managed>
Managed* lend(const Tensor& x) {
  struct Loan {
    Tensor tensor;
    Managed managed = {};
  };
  if (x.is_sparse())
    fail("toDLPack", "expected a dense tensor, but got a ", x.layout(),
         " one; use to_dense() or values()");
  auto loan = std::make_unique<Loan>(Loan{x.detach()});
  const Tensor& held = loan->tensor;
  loan->managed.dl_tensor = {
      held.data_ptr(),
      {held.is_cuda() ? kDLCUDA : kDLCPU, std::max(held.device().index(), 0)},
      static_cast<int32_t>(held.dim()),
      describe(held.dtype()),
      const_cast<int64_t*>(held.sizes().begin()),
      const_cast<int64_t*>(held.strides().begin()),
      0};
  loan->managed.manager_ctx = loan.get();
  loan->managed.deleter = [](Managed* self) { delete static_cast<Loan*>(self->manager_ctx); };
  return &loan.release()->managed;
}

template <class Managed>
Tensor borrow(Managed* managed) {
  const DLTensor& x = managed->dl_tensor;
  const Dims sizes(x.shape, x.shape + std::max(x.ndim, 0));
  checked_numel("fromDLPack", sizes);
  const Dims strides =
      x.strides ? Dims(x.strides, x.strides + sizes.size()) : contiguous_strides(sizes);
  const auto give_back = [managed](void*) {
    if (managed->deleter) managed->deleter(managed);
  };
  return from_blob(static_cast<std::byte*>(x.data) + x.byte_offset, sizes, strides, give_back,
                   device(device_of(x.device)).dtype(dtype_of(x.dtype)));
}

}  // namespace dlpack

/// Exports a dense tensor to another library, sharing its memory. The memory stays alive until the
/// receiver calls the deleter.
inline DLManagedTensor* toDLPack(const Tensor& x) { return dlpack::lend<DLManagedTensor>(x); }

/// Exports a dense tensor as toDLPack() does, in DLPack's versioned structure.
inline DLManagedTensorVersioned* toDLPackVersioned(const Tensor& x) {
  auto* managed = dlpack::lend<DLManagedTensorVersioned>(x);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  return managed;
}

/// Imports another library's tensor, sharing its memory. Lacuna calls the deleter when no tensor
/// needs the memory any more. If the import throws, the caller still owns `managed`.
inline Tensor fromDLPack(DLManagedTensor* managed) {
  if (!managed) fail("fromDLPack", "the pointer is null");
  return dlpack::borrow(managed);
}

/// Imports a tensor in DLPack's versioned structure, as fromDLPack() does. Read-only memory is
/// copied, since any Lacuna tensor can be written to. A tensor of another major version is deleted,
/// as DLPack requires, and the call throws.
inline Tensor fromDLPackVersioned(DLManagedTensorVersioned* managed) {
  if (!managed) fail("fromDLPack", "the pointer is null");
  if (const uint32_t major = managed->version.major; major != DLPACK_MAJOR_VERSION) {
    if (managed->deleter) managed->deleter(managed);
    fail("fromDLPack", "the tensor has major version ", major, ", not ", DLPACK_MAJOR_VERSION);
  }

  const bool is_read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  return is_read_only ? dlpack::borrow(managed).clone() : dlpack::borrow(managed);
}

}  // namespace lacuna
