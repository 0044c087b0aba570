#include "lacuna/sparse/algebra/spgemm.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "lacuna/sparse/algebra/launch.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/narrowing.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::sparse {
namespace {

constexpr std::string_view kMatmul = "matmul";

Pattern pattern_of(IntArrayRef sizes, const DenseTensor& rows, const DenseTensor& columns) {
  return Pattern::from_coordinates(sizes, {rows, columns}).first;
}

DenseTensor as_tensor(const IndexArray& indices) {
  return {indices.storage, indices.dtype, {indices.count}, {1}};
}

Pattern multiply(const Pattern& a, const Pattern& b) {
  const Dims sizes = {a.sizes()[0], b.sizes()[1]};
  const Launch launch(kMatmul, a.device());
  if (a.count() > 0 && b.count() > 0) {
    const DType index = promote_types(common_index_dtype(a), common_index_dtype(b));
    const auto [offsets, columns] = backend_of(launch).multiply_patterns(
        CsrArrays(a, index).read(launch), CsrArrays(b, index).read(launch));
    if (columns.count > 0)
      return pattern_of(sizes, dense::label_segments(as_tensor(offsets), columns.count),
                        as_tensor(columns));
  }
  return Pattern::from_keys(sizes, dense::zeros(0, kInt, a.device()));
}

// The workspaces grow with the operands' dimensions, so hypersparse operands are first renumbered
// to drop their empty rows and columns.
ProductPatterns analyse(const Pattern& a, const Pattern& b) {
  const int64_t longest = larger(std::ranges::max(a.sizes()), b.sizes()[1]);
  if (longest <= 4 * (a.count() + b.count())) {
    const Pattern c = multiply(a, b);
    return {c, a, b, c};
  }
  const DenseTensor& rows = a.groups(0).keys();
  const DenseTensor& columns = b.groups(1).keys();
  const DenseTensor inner =
      Groups(dense::cat(kMatmul, std::array{a.coordinate(1), b.coordinate(0)}, 0), b.sizes()[0])
          .keys();
  const auto renumbered = [](const Pattern& x, const DenseTensor& down, const DenseTensor& across) {
    return pattern_of({down.numel(), across.numel()}, dense::find(down, x.coordinate(0)),
                      dense::find(across, x.coordinate(1)));
  };
  const Pattern left = renumbered(a, rows, inner);
  const Pattern right = renumbered(b, inner, columns);
  const Pattern c = multiply(left, right);
  return {pattern_of({a.sizes()[0], b.sizes()[1]}, dense::take_rows(rows, c.coordinate(0)),
                     dense::take_rows(columns, c.coordinate(1))),
          left, right, c};
}

// Caches the symbolic phase of a product. It refers to the patterns weakly, until try_keep makes it
// own them.
class SpgemmPlan final : public Plan {
 public:
  explicit SpgemmPlan(const ProductPatterns& patterns)
      : result_(patterns.result), a_(patterns.a), b_(patterns.b), c_(patterns.c) {}

  // Takes ownership of the patterns that the product made, unless they are too large. Returns the
  // number of entries that it now keeps alive.
  int64_t try_keep(const ProductPatterns& patterns) {
    std::vector made = {patterns.result};
    if (!patterns.c.is(patterns.result))
      made.insert(made.end(), {patterns.a, patterns.b, patterns.c});
    int64_t entries = 1;
    for (const Pattern& pattern : made) entries += pattern.count();
    if (entries > PlanCache::kMostKeptEntries) return 0;
    kept_ = std::move(made);
    return entries;
  }

  std::optional<ProductPatterns> patterns() const {
    const auto result = result_.lock();
    const auto a = a_.lock();
    const auto b = b_.lock();
    const auto c = c_.lock();
    if (!result || !a || !b || !c) return std::nullopt;
    return ProductPatterns{*result, *a, *b, *c};
  }

 private:
  WeakPattern result_;
  WeakPattern a_;
  WeakPattern b_;
  WeakPattern c_;
  std::vector<Pattern> kept_;
};

// A matrix as kernels read it.
class CsrOperand {
 public:
  CsrOperand(const Matrix& matrix, const DenseTensor& values)
      : entries_(by_row(matrix)),
        values_(dense::contiguous(weights_by_row(matrix, values), compute_dtype(values.dtype()))) {}

  CsrInput read(const Launch& launch) const {
    return {launch.read(entries_.offsets()), launch.read(entries_.coordinate(1)),
            launch.read(values_)};
  }

 private:
  EntryList entries_;
  DenseTensor values_;
};

}  // namespace

ProductPatterns multiply_patterns(const Pattern& a, const Pattern& b) {
  const Plan::Key key = {.purpose = "spgemm", .partner = &b.plans()};
  const auto earlier = std::static_pointer_cast<SpgemmPlan>(a.plans().find(key));
  if (auto patterns = earlier ? earlier->patterns() : std::nullopt) return *std::move(patterns);

  ProductPatterns patterns = analyse(a, b);
  const auto plan = std::make_shared<SpgemmPlan>(patterns);
  a.plans().keep(key, plan, earlier ? plan->try_keep(patterns) : 0);
  return patterns;
}

DenseTensor spgemm(const ProductPatterns& patterns, const DenseTensor& a_values,
                   const DenseTensor& b_values) {
  const Pattern& c = patterns.c;
  if (c.count() == 0) return a_values.new_empty(0);
  const Launch launch(kMatmul, c.device());
  if (!backend_of(launch).has_spgemm())
    return sparse_sddmm({c}, {patterns.a}, a_values, {patterns.b, /*transposed=*/true}, b_values);
  const CsrOperand a({patterns.a}, a_values);
  const CsrOperand b({patterns.b}, b_values);
  const DenseTensor out =
      DenseTensor::empty(c.count(), compute_dtype(a_values.dtype()), c.device());
  backend_of(launch).spgemm({launch.write(out), launch.read(c.offsets()),
                             launch.read(c.coordinate(1)), a.read(launch), b.read(launch),
                             c.sizes()[0], c.sizes()[1], c.count()});
  return dense::narrowed(kMatmul, out, a_values.dtype());
}

DenseTensor sparse_sddmm(const Matrix& at, const Matrix& a, const DenseTensor& a_values,
                         const Matrix& b, const DenseTensor& b_values) {
  const int64_t count = at.entries.count();
  const Device device = a_values.device();
  if (count == 0 || a_values.numel() == 0 || b_values.numel() == 0)
    return dense::zeros(count, a_values.dtype(), device);
  const CsrOperand left(a, a_values);
  const CsrOperand right(b, b_values);
  const DenseTensor out = DenseTensor::empty(count, compute_dtype(a_values.dtype()), device);
  const Launch launch(kMatmul, device);
  backend_of(launch).sparse_sddmm({launch.write(out), launch.read(at.t().column_of_each()),
                                   launch.read(at.column_of_each()), left.read(launch),
                                   right.read(launch), count});
  return dense::narrowed(kMatmul, out, a_values.dtype());
}

}  // namespace lacuna::sparse
