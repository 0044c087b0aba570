#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace lacuna {

/// A value that is built on first use. Threads that race each build it and one wins, so there is no
/// lock for an exception or a fork to leave held.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(std::memory_order_acquire); }

  template <class Build>
  const T& get(const Build& build) const {
    T* current = value_.load(std::memory_order_acquire);
    if (current) return *current;
    std::unique_ptr<T> built(new T(build()));  // not make_unique: T may be immovable
    if (!value_.compare_exchange_strong(current, built.get(), std::memory_order_acq_rel)) {
      return *current;
    }
    return *built.release();
  }

  /// Null until it is built.
  const T* peek() const { return value_.load(std::memory_order_acquire); }

  void set(T value) const {
    get([&] { return std::move(value); });
  }

 private:
  mutable std::atomic<T*> value_ = nullptr;
};

}  // namespace lacuna
