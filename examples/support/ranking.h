#pragma once

#include "examples/support/interactions.h"

namespace examples {

/// The Bayesian personalised ranking loss (Rendle et al., UAI 2009), summed: an item that a user
/// chose should score above a random one. `rows` is [3, batch, width], of the users and those two
/// items.
lacuna::Tensor ranking_loss(const lacuna::Tensor& rows);

/// The share of a user's test items that are among the 20 best new ones, averaged over those with
/// any. The embeddings are the users' and then the items'.
double recall(const lacuna::Tensor& embeddings, const Interactions& data);

}  // namespace examples
