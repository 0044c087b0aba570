#pragma once

// The pointers that kernels see. Their element types are known at run time, so that one compiled
// kernel serves every dtype and both index widths.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "lacuna/tensor/types/dtype.h"
#include "lacuna/tensor/types/scalar.h"

namespace lacuna {

/// A DType that fills a word. Beside a pointer, a byte would leave padding. GCC writes that in
/// pieces and then reads it whole, which stalls every small operation.
class WordDType {
 public:
  WordDType() = default;
  LACUNA_PORTABLE constexpr WordDType(DType dtype) : word_(static_cast<uint64_t>(dtype)) {}
  LACUNA_PORTABLE constexpr operator DType() const { return static_cast<DType>(word_); }

 private:
  uint64_t word_;
};

struct Input {
  const std::byte* data;
  WordDType dtype;

  template <class T>
  LACUNA_PORTABLE const T* as() const {
    return reinterpret_cast<const T*>(data);
  }

  LACUNA_PORTABLE Input operator+(int64_t count) const {
    return {data + count * element_size(dtype), dtype};
  }

  /// Element `i`, converted to a number type or a Scalar.
  template <class T>
  LACUNA_PORTABLE T load(int64_t i) const {
    return visit_dtype(dtype, [&]<class Stored>(Stored) {
      if constexpr (std::is_same_v<T, Scalar>) {
        return Scalar(as<Stored>()[i]);
      } else {
        return convert<T>(as<Stored>()[i]);
      }
    });
  }
};

struct Output {
  std::byte* data;
  WordDType dtype;

  template <class T>
  LACUNA_PORTABLE static Output of(T* elements) {
    return {reinterpret_cast<std::byte*>(elements), kDTypeOf<T>};
  }

  template <class T>
  LACUNA_PORTABLE T* as() const {
    return reinterpret_cast<T*>(data);
  }

  LACUNA_PORTABLE operator Input() const { return {data, dtype}; }

  LACUNA_PORTABLE Output operator+(int64_t count) const {
    return {data + count * element_size(dtype), dtype};
  }

  /// Sets element `i` from a number or a Scalar.
  template <class T>
  LACUNA_PORTABLE void store(int64_t i, T value) const {
    visit_dtype(dtype, [&]<class Stored>(Stored) {
      if constexpr (std::is_same_v<T, Scalar>) {
        as<Stored>()[i] = value.template to<Stored>();
      } else {
        as<Stored>()[i] = convert<Stored>(value);
      }
    });
  }
};

/// Indices of 32 or 64 bits. Without data they are 0, 1, 2, ...
struct IndexInput {
  IndexInput() = default;
  LACUNA_PORTABLE IndexInput(Input input) : data_(input.data), wide_(input.dtype == kLong) {}

  LACUNA_PORTABLE bool is_identity() const { return data_ == nullptr; }
  LACUNA_PORTABLE bool is_wide() const { return wide_; }

  /// Index `i`, for a kernel that is compiled for 32 bits or else takes any width.
  template <class Index>
  LACUNA_PORTABLE Index at(int64_t i) const {
    if constexpr (sizeof(Index) == sizeof(int64_t)) return (*this)[i];
    return is_identity() ? static_cast<Index>(i) : static_cast<const Index*>(data_)[i];
  }

  LACUNA_PORTABLE int64_t operator[](int64_t i) const {
    if (is_identity()) return i;
    return wide_ ? static_cast<const int64_t*>(data_)[i] : static_cast<const int32_t*>(data_)[i];
  }

 private:
  const void* data_ = nullptr;
  bool wide_ = false;
};

struct IndexOutput {
  LACUNA_PORTABLE IndexOutput(Output output) : data_(output.data), wide_(output.dtype == kLong) {}

  LACUNA_PORTABLE void set(int64_t i, int64_t index) const {
    if (wide_) {
      static_cast<int64_t*>(data_)[i] = index;
    } else {
      static_cast<int32_t*>(data_)[i] = static_cast<int32_t>(index);
    }
  }

 private:
  void* data_;
  bool wide_;
};

}  // namespace lacuna
