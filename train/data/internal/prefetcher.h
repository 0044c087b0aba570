#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna::data {

/// Makes items 0 to `count - 1` on threads of its own, a few ahead of a caller who takes them in
/// order.
class Prefetcher : Scoped {
 public:
  using Item = std::shared_ptr<void>;
  using Make = std::function<Item(int64_t number)>;

  /// Without workers, an item is made when it is taken.
  Prefetcher(int64_t count, int64_t workers, Make make);
  /// Waits only for the items that have been started.
  ~Prefetcher() { stop(); }

  /// Returns the next item, or throws what making it threw.
  Item take();

 private:
  struct Outcome {
    Item item;
    std::exception_ptr error;
  };

  void work();
  void stop();
  std::optional<Outcome>& slot(int64_t number) { return ready_[number % ready_.size()]; }

  Make make_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t end_;  // of the numbers that may be started
  int64_t started_ = 0;
  int64_t taken_ = 0;
  std::vector<std::optional<Outcome>> ready_;  // a ring
  std::vector<std::thread> workers_;
};

}  // namespace lacuna::data
