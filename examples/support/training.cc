#include "examples/support/training.h"

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "examples/support/picture.h"
#include "examples/support/progress.h"

namespace examples {
namespace {

namespace lc = lacuna;

struct History : lc::Stateful {
  void write_state(const std::string& prefix, lc::StateDict& state) const override {
    state[prefix + "losses"] = lc::tensor(losses, lc::dtype(lc::kDouble).device(lc::kCPU));
  }

  void read_state(const std::string& prefix, lc::StateLoad& load) override {
    load.on_success([this, saved = load.take(prefix + "losses")] {
      const auto numbers = lc::as_span<const double>(saved);
      losses.assign(numbers.begin(), numbers.end());
    });
  }

  std::vector<double> losses;
};

}  // namespace

void run_epochs(const Flags& flags, lc::nn::Module& model, lc::optim::Optimizer& optimizer,
                const std::function<double()>& epoch) {
  using Clock = std::chrono::steady_clock;
  History history;
  lc::io::Checkpoint checkpoint;
  checkpoint.add("model", model)
      .add("optimizer", optimizer)
      .add("generator", lc::default_generator())
      .add("history", history);
  if (!flags.text("resume").empty()) checkpoint.load(flags.text("resume"));

  Clock::time_point last_saved = Clock::now();
  const auto save = [&] {
    if (!flags.text("save").empty()) checkpoint.save(flags.text("save"));
    last_saved = Clock::now();
  };

  const int64_t epochs = flags.count("epochs");
  Progress progress(std::ssize(history.losses), epochs);
  while (std::ssize(history.losses) < epochs) {
    progress.finish_epoch(history.losses.emplace_back(epoch()));
    // Saving after the first epoch shows a path that cannot be written early.
    if (history.losses.size() == 1 || Clock::now() - last_saved > std::chrono::minutes(1)) save();
  }
  save();
  if (!flags.text("curve").empty()) draw_curve(flags.text("curve"), history.losses);
}

}  // namespace examples
