#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "lacuna/tensor/runtime/host/host_memory.h"

namespace lacuna {

/// The base of objects that a Ref shares. They carry their own count and come from the small pool.
class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;
  virtual ~RefCounted() = default;

  // NOLINTNEXTLINE(misc-new-delete-overloads): the pool needs the sized delete below
  static void* operator new(size_t bytes) { return cpu::allocate(bytes); }
  static void operator delete(void* block, size_t bytes) noexcept { cpu::deallocate(block, bytes); }

  int64_t use_count() const { return count_.load(std::memory_order_acquire); }

  /// What a Ref<T> calls when the count reaches zero. T may declare its own `destroy` to replace
  /// it.
  static void destroy(RefCounted* object) noexcept { delete object; }

 private:
  template <class T>
  friend class Ref;

  std::atomic<int64_t> count_ = 1;
};

/// A shared pointer, one word wide.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) noexcept : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <std::derived_from<T> Derived>
  Ref(Ref<Derived> other) noexcept : object_(std::exchange(other.object_, nullptr)) {}

  /// Shares an object that another Ref keeps alive.
  explicit Ref(T* object) noexcept : object_(object) {
    if (object_) object_->count_.fetch_add(1, std::memory_order_relaxed);
  }

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  ~Ref() {
    // No other thread can race with the only owner, so it skips the atomic write.
    if (object_ && (object_->use_count() == 1 ||
                    object_->count_.fetch_sub(1, std::memory_order_acq_rel) == 1)) {
      T::destroy(object_);
    }
  }

  template <class... Args>
  static Ref make(Args&&... args) {
    Ref made;
    made.object_ = new T(std::forward<Args>(args)...);
    return made;
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  template <class Other>
  friend class Ref;

  T* object_ = nullptr;
};

}  // namespace lacuna
