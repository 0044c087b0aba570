// The steps of pruning.h that move a weight's entries to other places.

#include <cmath>
#include <map>
#include <ranges>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "lacuna/autograd/autocast.h"
#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/internal/masks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/span.h"
#include "lacuna/train/nn/internal/largest_entries.h"
#include "lacuna/train/nn/pruning.h"

namespace lacuna::pruning {
namespace {

// Row-major positions in a matrix.
using Places = std::vector<int64_t>;

// Chooses `count` places for weight i, none of which is among the ascending ones that it stores.
using Growth = std::function<Places(size_t i, std::span<const int64_t> stored, int64_t count)>;

void check_regrowth(std::string_view op, const std::vector<Tensor>& weights, double fraction) {
  if (!(fraction >= 0 && fraction <= 1)) fail(op, "the fraction must be in [0, 1], not ", fraction);
  for (const Tensor& weight : weights) {
    check_weight(op, weight);
    if (!weight.is_sparse())
      fail(op, "a weight of shape ", weight.sizes(), " is dense; sparsify() it first");
  }
}

// A dropped entry is not grown again in the same step, since it would keep its optimizer state.
void regrow(std::string_view op, const std::vector<Tensor>& weights, double fraction,
            const Growth& grow) {
  replace_weights(op, weights, [&](size_t i) {
    const Tensor csr = weights[i].to_sparse_csr();
    const int64_t count =
        smaller(std::llround(fraction * static_cast<double>(csr.nnz())), csr.numel() - csr.nnz());
    const Tensor stored = Tensor(sparse_of(op, csr).sparsity().positions()).to(kCPU, kLong);
    const Tensor places = tensor(grow(i, as_span<const int64_t>(stored), count), csr.device());
    const Tensor grown = internal::assemble(csr.sizes(), unravel(csr.sizes(), dense_of(op, places)),
                                            csr.new_zeros(count), kSparseCsr);
    return internal::to_layout(largest_entries(csr, csr.nnz() - count) + grown,
                               weights[i].layout());
  });
}

// Floyd's algorithm draws distinct ranks among the free places.
Places random_places(int64_t size, std::span<const int64_t> stored, int64_t count) {
  const int64_t free = size - std::ssize(stored);
  const Tensor uniform = rand(count, dtype(kDouble).device(kCPU));
  std::unordered_set<int64_t> ranks;
  Places places;
  for (const double u : as_span<const double>(uniform)) {
    const int64_t last = free - count + std::ssize(places);
    const int64_t drawn = smaller(static_cast<int64_t>(u * static_cast<double>(last + 1)), last);
    const int64_t rank = ranks.contains(drawn) ? last : drawn;
    ranks.insert(rank);
    places.push_back(
        rank + first_where(std::ssize(stored), [&](int64_t k) { return stored[k] - k > rank; }));
  }
  return places;
}

// One use of a weight, whose dense gradient is by_rowᵀ × by_column.
struct WeightUse {
  Tensor by_row;
  Tensor by_column;
};

Places steepest_places(const std::vector<WeightUse>& uses, std::span<const int64_t> stored,
                       int64_t count) {
  constexpr int64_t kStripElements = 1 << 18;
  const AutocastGuard exact(kFloat);
  const int64_t rows = uses[0].by_row.size(1);
  const int64_t columns = uses[0].by_column.size(1);
  const int64_t height = ceil_div(kStripElements, larger(columns, 1));
  std::vector<Candidate> best;
  double to_beat = -1;
  auto next_stored = stored.begin();
  for (int64_t top = 0; top < rows && count > 0; top += height) {
    Tensor strip;
    for (const auto& [by_row, by_column] : uses) {
      const Tensor part = matmul(by_row.slice(1, top, top + height).t(), by_column);
      strip = strip.defined() ? strip + part : part;
    }
    strip = strip.to(kCPU, kDouble);
    for (int64_t place = top * columns; const double slope : as_span<const double>(strip)) {
      if (next_stored != stored.end() && *next_stored == place) {
        ++next_stored;
      } else if (score_of(slope) > to_beat) {
        best.emplace_back(score_of(slope), place);
      }
      ++place;
    }
    if (std::ssize(best) < count) continue;
    best.resize(best_of(best, count).size());
    to_beat = std::ranges::min(best, {}, &Candidate::score).score;
  }
  return {std::from_range, best | std::views::transform(&Candidate::place)};
}

}  // namespace

void set_step(const std::vector<Tensor>& weights, double fraction) {
  check_regrowth("set_step", weights, fraction);
  regrow("set_step", weights, fraction,
         [&](size_t i, std::span<const int64_t> stored, int64_t count) {
           return random_places(weights[i].numel(), stored, count);
         });
}

void rigl_step(const std::vector<Tensor>& weights, double fraction,
               const std::function<Tensor()>& loss) {
  constexpr std::string_view kOp = "rigl_step";
  check_regrowth(kOp, weights, fraction);
  if (weights.empty()) return;
  std::multimap<const Storage*, size_t> numbers;
  for (const Tensor& weight : weights)
    numbers.emplace(value_of(kOp, weight).stored().storage().get(), numbers.size());

  std::vector<std::vector<WeightUse>> uses(weights.size());
  const internal::WeightObserver observer = [&](const Storage* values, bool transposed,
                                                const Tensor& g, const Tensor& x) {
    for (auto [each, end] = numbers.equal_range(values); each != end; ++each) {
      // The engine may go on to add to `g` in place.
      WeightUse use = {internal::unrounded(g).clone(), internal::unrounded(x)};
      if (transposed != internal::as_matrix(kOp, weights[each->second]).transposed)
        std::swap(use.by_row, use.by_column);
      uses[each->second].push_back(use);
    }
  };
  {
    const AutoGradMode recording(true);
    const Tensor value = loss();
    const ScopedValue observing(internal::weight_observer, &observer);
    autograd::grad({value}, weights);
  }
  regrow(kOp, weights, fraction, [&](size_t i, std::span<const int64_t> stored, int64_t count) {
    if (uses[i].empty())
      fail(kOp, "the loss does not use the whole of weight ", i,
           " in linear(), or on the right of matmul()");
    return steepest_places(uses[i], stored, count);
  });
}

}  // namespace lacuna::pruning
