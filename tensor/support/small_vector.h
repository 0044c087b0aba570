#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

namespace lacuna {

/// A vector that keeps up to N elements inside itself, so that shapes and edges cost no allocation.
template <class T, uint32_t N>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the buffer
  explicit SmallVector(size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { append(values.begin(), values.end()); }
  template <class Iterator>
    requires(!std::integral<Iterator>)
  SmallVector(Iterator first, Iterator last) {
    append(first, last);
  }

  SmallVector(const SmallVector& other) {
    if (!copy_bytes(other)) append(other.begin(), other.end());
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(SmallVector other) noexcept {
    release();
    take(other);
    return *this;
  }
  ~SmallVector() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void push_back(T value) { emplace_back(std::move(value)); }

  /// The arguments may not refer to an element.
  template <class... Args>
  T& emplace_back(Args&&... args) {
    reserve(size_t{size_} + 1);
    std::construct_at(data_ + size_, std::forward<Args>(args)...);
    return data_[size_++];
  }

  void insert(size_t position, T value) {
    push_back(std::move(value));
    for (size_t i = size_ - 1; i > position; --i) std::swap(data_[i], data_[i - 1]);
  }

  void erase(size_t position) {
    for (size_t i = position + 1; i < size_; ++i) data_[i - 1] = std::move(data_[i]);
    std::destroy_at(data_ + --size_);
  }

  template <class Iterator>
    requires(!std::integral<Iterator>)
  void append(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }

  void resize(size_t count, const T& value = T()) {
    while (size_ > count) std::destroy_at(data_ + --size_);
    while (size_ < count) push_back(value);
  }

  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }

  void reserve(size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(count > size_t{capacity_} * 2 ? count : size_t{capacity_} * 2);
    }
  }

 private:
  T* local() { return reinterpret_cast<T*>(buffer_); }
  bool is_local() const { return capacity_ == N; }

  [[gnu::noinline]] void grow(size_t capacity) {
    T* grown = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), grown);
    const uint32_t size = size_;
    release();
    data_ = grown;
    size_ = size;
    capacity_ = static_cast<uint32_t>(capacity);
  }

  // Copying the whole buffer is a few instructions; copying `size_` elements is a loop. Its unused
  // part may be uninitialised, which does no harm.
  bool copy_bytes(const SmallVector& other) {
    if (!std::is_trivially_copyable_v<T> || !other.is_local()) return false;
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
    std::memcpy(buffer_, other.buffer_, sizeof buffer_);
#pragma GCC diagnostic pop
    size_ = other.size_;
    return true;
  }

  void take(SmallVector& other) noexcept {
    if (!other.is_local()) {
      data_ = std::exchange(other.data_, other.local());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, N);
    } else if (!copy_bytes(other)) {
      std::uninitialized_move(other.begin(), other.end(), data_);
      size_ = other.size_;
    }
  }

  void release() noexcept {
    clear();
    if (is_local()) return;
    std::allocator<T>().deallocate(std::exchange(data_, local()), std::exchange(capacity_, N));
  }

  T* data_ = local();
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
  alignas(T) std::byte buffer_[N * sizeof(T)];
};

}  // namespace lacuna
