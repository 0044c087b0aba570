#pragma once

#include <vector>

#include "examples/support/click_log.h"
#include "lacuna/lacuna.h"

namespace examples {

/// DLRM (Naumov et al., 2019). Each id, and all the numbers together, become one vector each. A
/// small network turns the dot products of those vectors into the logit of a click.
template <class Tables>
struct ClickModel : lacuna::nn::Module {
  using Linear = lacuna::nn::Linear;
  using Sequential = lacuna::nn::Sequential;
  using Tensor = lacuna::Tensor;

  static constexpr int64_t kWidth = 16;
  static constexpr int64_t kVectors = Impressions::kIds + 1;

  /// The arguments go to the tables' constructor, before their shapes.
  template <class... Arguments>
  explicit ClickModel(const Arguments&... arguments)
      : tables(register_module<Tables>(
            "tables", arguments...,
            std::vector<lacuna::nn::TableShape>(Impressions::kIds, {ClickLog::kBuckets, kWidth}))) {
    for (const Tensor& table : tables.parameters()) table.detach() *= 0.02;
  }

  Tensor logits(const Impressions& batch) const {
    const Tensor own = bottom(batch.numbers);
    const Tensor vectors =
        lacuna::cat({own, tables(batch.ids.unbind(1))}, 1).view({own.size(0), kVectors, kWidth});
    const Tensor products = vectors.matmul(vectors.transpose(1, 2)).flatten(1);
    return top(lacuna::cat({own, products}, 1)).squeeze(1);
  }

  /// The sum over the batch.
  Tensor loss(const Impressions& batch) const {
    return lacuna::binary_cross_entropy_with_logits(logits(batch), batch.labels,
                                                    {lacuna::Reduction::kSum});
  }

  /// AdamW is exact, and yet a step touches only the rows of its batch.
  lacuna::optim::AdamW optimizer() const {
    return lacuna::optim::AdamW(parameters(), {.lr = 0.003});
  }

  Tables& tables;
  Sequential& bottom = register_module<Sequential>("bottom", Linear(Impressions::kNumbers, 64),
                                                   lacuna::relu, Linear(64, kWidth));
  Sequential& top = register_module<Sequential>("top", Linear(kWidth + kVectors * kVectors, 64),
                                                lacuna::relu, Linear(64, 1));
};

}  // namespace examples
