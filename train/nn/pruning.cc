#include "lacuna/train/nn/pruning.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/train/nn/attention.h"
#include "lacuna/train/nn/internal/largest_entries.h"

namespace lacuna::pruning {
namespace {

int64_t share_of(int64_t count, double fraction) {
  return std::llround(fraction * static_cast<double>(count));
}

// A mask of the best blocks of a CSR matrix.
Tensor best_blocks(const Tensor& csr, const Options& options) {
  const int64_t height = std::clamp<int64_t>(csr.size(0), 1, options.block[0]);
  const int64_t width = std::clamp<int64_t>(csr.size(1), 1, options.block[1]);
  const Tensor sides = tensor(std::vector{height, width}, csr.device()).unsqueeze(1);
  const Tensor sizes = tensor(std::vector{csr.size(0), csr.size(1)}, csr.device()).unsqueeze(1);
  const Tensor squares =
      sparse_coo_tensor(floor_divide(csr.indices(), sides),
                        csr.detach().values().to(kDouble).square(),
                        {ceil_div(csr.size(0), height), ceil_div(csr.size(1), width)})
          .to_sparse_csr();
  const Tensor areas = minimum(sides, sizes - squares.indices() * sides).prod(0);
  const Tensor best = largest_entries(squares.with_values(squares.values() / areas),
                                      share_of(squares.numel(), options.density));
  return sparse_bsr_tensor(best.crow_indices(), best.col_indices(),
                           csr.new_ones({best.nnz(), height, width}),
                           {best.size(0) * height, best.size(1) * width})
      .narrow(0, 0, csr.size(0))
      .narrow(1, 0, csr.size(1));
}

Tensor pruned_csr(const Tensor& csr, const Options& options) {
  const auto by_groups = [&](int64_t width) {
    return largest_entries(csr, share_of(width, options.density), width);
  };
  switch (options.structure) {
    case Structure::kUnstructured:
      return largest_entries(csr, share_of(csr.numel(), options.density));
    case Structure::kRows:
      return by_groups(csr.size(1));
    case Structure::kBlocks:
      return csr.sparse_mask(best_blocks(csr, options));
    case Structure::kNOfM:
      return by_groups(options.m);
  }
  fail("pruned", "there is no such structure");
}

}  // namespace

Tensor pruned(const Tensor& weight, const Options& options) {
  constexpr std::string_view kOp = "pruned";
  check_weight(kOp, weight);
  if (!(options.density >= 0 && options.density <= 1))
    fail(kOp, "the density must be in [0, 1], not ", options.density);
  if (std::ranges::min(options.block) < 1 || options.m < 1)
    fail(kOp, "the sides of a block, and m, must be positive");
  if (weight.is_sparse())
    return internal::to_layout(pruned_csr(weight.to_sparse_csr(), options), weight.layout())
        .clone();
  return pruned_csr(weight.sparse_mask(weight.new_ones(weight.sizes(), kBool).to_sparse_csr()),
                    options);
}

std::vector<Tensor> linear_weights(const nn::Module& module) {
  std::vector<Tensor> weights;
  std::map<const engine::Value*, int64_t> other_uses;
  const auto uses_of = [&](const Tensor& x) -> int64_t& {
    return other_uses[&value_of("linear_weights", x)];
  };
  const auto weight_of = [](const nn::Module* part) {
    if (const auto* layer = dynamic_cast<const nn::Linear*>(part)) return layer->weight;
    const auto* attention = dynamic_cast<const nn::MultiheadAttention*>(part);
    return attention ? attention->in_proj_weight : Tensor();
  };
  for (const nn::Module* part : module.modules()) {
    const Tensor own = weight_of(part);
    for (const Tensor& parameter : part->own_parameters()) {
      if (!parameter.is_same(own)) ++uses_of(parameter);
    }
    if (own.defined() &&
        std::ranges::none_of(weights, [&](const Tensor& x) { return x.is_same(own); }))
      weights.push_back(own);
  }
  std::erase_if(weights, [&](const Tensor& x) { return uses_of(x) > 0; });
  return weights;
}

void sparsify(const std::vector<Tensor>& weights, const Options& options) {
  replace_weights("sparsify", weights, [&](size_t i) { return pruned(weights[i], options); });
}

void sparsify(const nn::Module& module, const Options& options) {
  sparsify(linear_weights(module), options);
}

double GradualSchedule::operator()(int64_t step) const {
  if (end_step < begin_step)
    fail("GradualSchedule", "end_step ", end_step, " is before begin_step ", begin_step);
  if (step >= end_step) return final_density;
  if (step <= begin_step) return initial_density;
  const double left =
      static_cast<double>(end_step - step) / static_cast<double>(end_step - begin_step);
  return std::lerp(final_density, initial_density, left * left * left);
}

}  // namespace lacuna::pruning
