#pragma once

#include <functional>

#include "examples/support/program.h"
#include "lacuna/lacuna.h"

namespace examples {

/// Calls `epoch`, which returns its loss, as often as the flags say. It shows the progress, resumes
/// from and saves to a checkpoint, and draws the learning curve.
void run_epochs(const Flags& flags, lacuna::nn::Module& model, lacuna::optim::Optimizer& optimizer,
                const std::function<double()>& epoch);

}  // namespace examples
