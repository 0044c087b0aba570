#include "examples/support/training.h"

#include <chrono>

#include "examples/support/picture.h"
#include "examples/support/progress.h"

namespace examples {

namespace lc = lacuna;

void History::write_state(const std::string& prefix, lc::StateDict& state) const {
  state[prefix + "losses"] = lc::tensor(losses, lc::dtype(lc::kDouble).device(lc::kCPU));
}

void History::read_state(const std::string& prefix, lc::StateLoad& load) {
  load.on_success([this, saved = load.take(prefix + "losses")] {
    const auto numbers = lc::as_span<const double>(saved);
    losses.assign(numbers.begin(), numbers.end());
  });
}

void continue_epochs(const Flags& flags, History& history, const std::function<double()>& epoch,
                     const std::function<bool(bool)>& save) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_saved = Clock::now();
  const int64_t epochs = flags.count("epochs");
  Progress progress(std::ssize(history.losses), epochs);
  while (std::ssize(history.losses) < epochs) {
    progress.finish_epoch(history.losses.emplace_back(epoch()));
    // Saving after the first epoch shows a path that cannot be written early.
    if (save(history.losses.size() == 1 || Clock::now() - last_saved > std::chrono::minutes(1)))
      last_saved = Clock::now();
  }
  save(true);
  if (!flags.text("curve").empty()) draw_curve(flags.text("curve"), history.losses);
}

}  // namespace examples
