#pragma once

#include <functional>
#include <string>
#include <vector>

#include "examples/support/program.h"
#include "lacuna/lacuna.h"

namespace examples {

/// The loss of each epoch so far.
struct History : lacuna::Stateful {
  void write_state(const std::string& prefix, lacuna::StateDict& state) const override;
  void read_state(const std::string& prefix, lacuna::StateLoad& load) override;

  std::vector<double> losses;
};

/// Calls `epoch`, which returns its loss, until the history is as long as the flags say. `save` is
/// told after each whether it is time, and says whether it saved.
void continue_epochs(const Flags& flags, History& history, const std::function<double()>& epoch,
                     const std::function<bool(bool is_due)>& save);

/// Calls `epoch` as often as the flags say. It shows the progress, resumes from and saves to a
/// checkpoint, and draws the learning curve. Several processes need `agree` to give them all one
/// answer.
template <class Checkpoint = lacuna::io::Checkpoint>
void run_epochs(const Flags& flags, lacuna::nn::Module& model, lacuna::Stateful& optimizer,
                const std::function<double()>& epoch, Checkpoint checkpoint = {},
                const std::function<bool(bool)>& agree = std::identity()) {
  History history;
  checkpoint.add("model", model)
      .add("optimizer", optimizer)
      .add("generator", lacuna::default_generator())
      .add("history", history);
  if (!flags.text("resume").empty()) checkpoint.load(flags.text("resume"));
  continue_epochs(flags, history, epoch, [&](bool is_due) {
    if (flags.text("save").empty() || !agree(is_due)) return false;
    checkpoint.save(flags.text("save"));
    return true;
  });
}

}  // namespace examples
