#pragma once

#include "examples/support/interactions.h"

namespace examples {

/// The Bayesian personalised ranking loss (Rendle et al., UAI 2009), summed: an item that a user
/// chose should score above a random one. `rows` is [3, batch, width], of the users and those two
/// items.
lacuna::Tensor ranking_loss(const lacuna::Tensor& rows);

/// Prints the NDCG and then the recall of the 20 best new items, averaged over the users that have
/// test items. The embeddings are the users' and then the items'.
void print_ranking_quality(const lacuna::Tensor& embeddings, const Interactions& data);

}  // namespace examples
