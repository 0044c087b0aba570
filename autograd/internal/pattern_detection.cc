// Finds the pattern of a Jacobian from products alone, so no operation needs a rule for it.
//
// The lines of one side start as a single block, and each round halves every block. A product with
// random weights on a block shows which outputs the block reaches, and no cancellation can hide
// one, except by chance. Blocks that reached different outputs in the last round share a product in
// the next. So the passes are the colours times twice the logarithm of the size.

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>
#include <vector>

#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/grad_mode.h"
#include "lacuna/autograd/internal/jacobian_products.h"
#include "lacuna/autograd/internal/square_matrices.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/span.h"
#include "lacuna/sparse/algebra/colouring.h"

namespace lacuna::autograd {
namespace {

using sparse::Adjacency;
using Lines = std::vector<int32_t>;

class Detector {
 public:
  Detector(JacobianProducts& jacobian, uint64_t seed) : jacobian_(jacobian), generator_(seed) {}

  // An output that too many blocks reach would need a colour for each. It is set aside, and probed
  // from the other side. The limit grows each time, so that this ends even for a dense matrix.
  void detect(Side side, const Lines& lines, const Lines& outputs, int64_t limit) {
    const int64_t output_count = jacobian_.lines(opposite(side));
    Adjacency reach = {{0, std::ssize(outputs)}, outputs};
    Lines crowded;
    auto span = static_cast<int64_t>(std::bit_ceil(lines.size()));
    do {
      span = larger(span / 2, 1);
      reach = refined(side, lines, span, reach);
      if (span > 1) set_aside(side, reach, output_count, limit, crowded);
    } while (span > 1 && !reach.targets.empty());
    reach.for_each_pair([&](int32_t block, int32_t output) {
      entries_.append_range(side == Side::kLeft ? std::array{lines[block], output}
                                                : std::array{output, lines[block]});
    });
    std::ranges::sort(crowded);
    if (!crowded.empty()) detect(opposite(side), crowded, lines, 4 * limit);
  }

  Tensor entries() const {
    return tensor(entries_, jacobian_.point().device()).view({std::ssize(entries_) / 2, 2}).t();
  }

 private:
  // Given the outputs that each block of twice `span` lines may reach, finds those that each half
  // does.
  Adjacency refined(Side side, const Lines& lines, int64_t span, const Adjacency& coarse) {
    const std::vector<int32_t> colours =
        sparse::colour_lists(coarse, jacobian_.lines(opposite(side)));
    const Adjacency by_colour =
        Adjacency::of_pairs(std::ranges::max(colours) + 1, [&](const auto& add) {
          for (int32_t block = 0; block < coarse.size(); ++block) {
            if (colours[block] >= 0) add(colours[block], block);
          }
        });
    const Tensor random = rand(std::ssize(lines), generator_, dtype(kDouble).device(kCPU)) + 0.5;
    std::vector<std::pair<int32_t, int32_t>> found;
    for (int32_t pass = 0; pass < 2 * by_colour.size(); ++pass) {
      const std::span blocks = by_colour[pass / 2];
      const auto half_of = [&](int32_t block) { return 2 * block + pass % 2; };
      if (half_of(blocks[0]) * span >= std::ssize(lines)) continue;
      const Tensor weights = zeros(jacobian_.lines(side), random.options());
      auto* to = weights.data_ptr<double>();
      const auto* from = random.data_ptr<double>();
      for (const int32_t block : blocks) {
        for (int64_t i = half_of(block) * span;
             i < smaller((half_of(block) + 1) * span, std::ssize(lines)); ++i)
          to[lines[i]] = from[i];
      }
      const Tensor reached =
          (jacobian_.multiply(side, weights.to(jacobian_.point().device())) != 0).cpu();
      const auto is_reached = as_span<const bool>(reached);
      for (const int32_t block : blocks) {
        if (half_of(block) * span >= std::ssize(lines)) continue;
        for (const int32_t output : coarse[block]) {
          if (is_reached[output]) found.emplace_back(half_of(block), output);
        }
      }
    }
    return Adjacency::of_pairs(ceil_div(std::ssize(lines), span), [&](const auto& add) {
      for (const auto& [block, output] : found) add(block, output);
    });
  }

  void set_aside(Side side, Adjacency& reach, int64_t output_count, int64_t limit, Lines& crowded) {
    std::vector<int64_t> blocks(output_count);
    for (const int32_t output : reach.targets) ++blocks[output];
    if (std::ranges::max(blocks) <= limit || !jacobian_.has(opposite(side))) return;
    for (int32_t output = 0; output < output_count; ++output) {
      if (blocks[output] > limit) crowded.push_back(output);
    }
    reach = Adjacency::of_pairs(reach.size(), [&](const auto& add) {
      reach.for_each_pair([&](int32_t block, int32_t output) {
        if (blocks[output] <= limit) add(block, output);
      });
    });
  }

  JacobianProducts& jacobian_;
  Generator generator_;
  std::vector<int64_t> entries_;  // the row and the column of each
};

}  // namespace

Tensor detect_pattern(JacobianProducts& jacobian, uint64_t seed) {
  constexpr int64_t kFirstLimit = 31;
  const NoGradGuard no_grad;
  const Dims sizes = {jacobian.lines(Side::kLeft), jacobian.lines(Side::kRight)};
  if (std::ranges::max(sizes) > INT32_MAX / 2)
    fail(jacobian.op(), "a Jacobian of shape ", IntArrayRef(sizes), " is too large to search");
  const auto all = [](int64_t count) {
    return Lines(std::from_range, std::views::iota(0, static_cast<int32_t>(count)));
  };
  // Every row would seem to reach such a column, and the search would fill it.
  const Tensor of_nothing = jacobian.multiply(Side::kLeft, jacobian.point().new_zeros(sizes[0]));
  if (const auto column = internal::first_row(of_nothing.isnan()))
    fail(jacobian.op(), "the derivative with respect to element ", *column, " is NaN");
  Detector detector(jacobian, seed);
  if (product(sizes) > 0) detector.detect(Side::kLeft, all(sizes[0]), all(sizes[1]), kFirstLimit);
  const Tensor entries = jacobian.is_hessian()
                             ? cat({detector.entries(), detector.entries().flip(0)}, 1)
                             : detector.entries();
  return sparse_coo_tensor(entries, entries.new_ones(entries.size(1), kBool), sizes)
      .to_sparse_csr();
}

}  // namespace lacuna::autograd
