#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "lacuna/tensor/runtime/device.h"
#include "lacuna/tensor/runtime/storage.h"
#include "lacuna/tensor/types/dims.h"
#include "lacuna/tensor/types/dtype.h"
#include "lacuna/tensor/types/scalar.h"

namespace lacuna {

/// A strided view of a Storage. Copies share the elements. It knows nothing of gradients.
class DenseTensor {
 public:
  DenseTensor() = default;

  /// Views `storage`, from element `offset`. The caller vouches that the view lies inside it.
  DenseTensor(Ref<Storage> storage, DType dtype, Dims sizes, Dims strides, int64_t offset = 0);

  /// A new contiguous tensor whose elements are not set.
  static DenseTensor empty(IntArrayRef sizes, DType dtype, Device device);

  /// Wraps a C++ number as an operand. It combines with tensors on any device, and has the lowest
  /// priority in type promotion.
  static DenseTensor number(Scalar value);

  bool defined() const { return static_cast<bool>(storage_); }
  DType dtype() const { return dtype_; }
  Device device() const { return storage_->device(); }
  int64_t dim() const { return static_cast<int64_t>(sizes_.size()); }
  int64_t numel() const { return numel_; }
  IntArrayRef sizes() const { return sizes_; }
  IntArrayRef strides() const { return strides_; }
  int64_t size(int64_t dim) const { return sizes_[dim]; }
  int64_t stride(int64_t dim) const { return strides_[dim]; }
  bool is_contiguous() const { return contiguous_; }
  bool is_number() const { return number_; }

  const Ref<Storage>& storage() const { return storage_; }
  int64_t storage_offset() const { return offset_; }

  /// The mark of a sharded table if this tensor is one rank's shard, or else null. A view of only
  /// some of the shard's rows is not a shard.
  Share* share() const {
    Share* mark = storage_->share().get();
    return mark && dim() > 0 && size(0) == mark->rows ? mark : nullptr;
  }

  /// Marks this tensor as the same shard as `other`, if that is a shard with the same number of
  /// rows.
  void inherit_share(const DenseTensor& other) const {
    if (other.share() && dim() > 0 && size(0) == other.size(0))
      storage_->mark_share(other.storage_->share());
  }

  /// The first element, in the memory of the tensor's device; null on the meta device. Deferred
  /// changes to the storage are made first.
  std::byte* data() const {
    if (storage_->deferred_work() && !skips_settling_) [[unlikely]]
      storage_->settle();
    return storage_->address() ? storage_->address() + offset_ * element_size_ : nullptr;
  }

  /// This view, for a kernel that touches only elements that are known to be up to date. Neither it
  /// nor the views made from it settle the storage, so they must not reach the user.
  DenseTensor without_settling() const {
    DenseTensor view = *this;
    view.skips_settling_ = true;
    return view;
  }

  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(data());
  }

  /// Another view of the same storage, starting `skip` elements further on.
  DenseTensor as_strided(Dims sizes, Dims strides, int64_t skip = 0) const {
    DenseTensor view(storage_, dtype_, std::move(sizes), std::move(strides), offset_ + skip);
    view.skips_settling_ = skips_settling_;
    return view;
  }

  /// A new tensor of this dtype and device, whose elements are not set.
  DenseTensor new_empty(IntArrayRef sizes) const { return empty(sizes, dtype_, device()); }

  /// A new uninitialised tensor with this one's shape, dtype and device. This one must be
  /// contiguous.
  DenseTensor new_contiguous_twin() const;

 private:
  DenseTensor(Ref<Storage> storage, const DenseTensor& like)
      : storage_(std::move(storage)),
        sizes_(like.sizes_),
        strides_(like.strides_),
        numel_(like.numel_),
        dtype_(like.dtype_),
        element_size_(like.element_size_) {}

  Ref<Storage> storage_;
  Dims sizes_;
  Dims strides_;
  int64_t offset_ = 0;
  int64_t numel_ = 0;
  DType dtype_ = kFloat;
  uint8_t element_size_ = 0;
  bool contiguous_ = true;
  bool number_ = false;
  bool skips_settling_ = false;
};

/// The distance in elements from a view's first element to just past its last.
int64_t strided_extent(IntArrayRef sizes, IntArrayRef strides);

}  // namespace lacuna
