#include "lacuna/train/nn/hash_embedding.h"

#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/record.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/engine/leaf.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/random.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/train/nn/internal/table_rows.h"
#include "lacuna/train/nn/internal/vocabulary.h"

namespace lacuna::nn {
namespace {

constexpr const char* kHashEmbedding = "HashEmbedding";

Tensor first_rows(int64_t width, const HashEmbeddingOptions& options) {
  if (options.max_rows < 0)
    fail(kHashEmbedding, "max_rows must not be negative, but is ", options.max_rows);
  if (options.min_count < 1)
    fail(kHashEmbedding, "min_count must be positive, not ", options.min_count);
  if (options.init_std < 0 || !std::isfinite(options.init_std))
    fail(kHashEmbedding, "init_std must be finite and not negative, but is ", options.init_std);
  if (width < 1) fail(kHashEmbedding, "the width must be positive, not ", width);
  return zeros({1, width});
}

DenseTensor index_vector(const std::vector<int64_t>& numbers, Device device) {
  return dense_of(kHashEmbedding, tensor(numbers, dtype(kLong).device(device)));
}

std::span<const int64_t> elements_of(const DenseTensor& ids) {
  return {ids.data<int64_t>(), static_cast<size_t>(ids.numel())};
}

// The matrix that picks these rows of a table. An absent one makes an empty row.
sparse::Matrix picking(std::vector<int64_t> rows, int64_t table_rows, Device device) {
  std::vector<int64_t> offsets(rows.size() + 1);
  for (size_t i = 0; i < rows.size(); ++i)
    offsets[i + 1] = offsets[i] + (rows[i] != IdIndex::kAbsent);
  std::erase(rows, IdIndex::kAbsent);
  return {EntryList(index_vector(offsets, device), index_vector(rows, device), table_rows)};
}

}  // namespace

struct HashEmbedding::State {
  // Gives the table the rows of some new ids.
  void admit(const Tensor& table, const Vocabulary::Admission& admission) {
    const DenseTensor rows = index_vector(admission.rows, kCPU);
    DenseTensor values = dense::keyed_normal(seed, admission.ids, table.size(1));
    if (init_std != 1)
      dense::map_into<fn::Mul>(kHashEmbedding, values, values, dense::number(init_std));
    values = dense::to_device(dense::cast(values, table.dtype()), table.device());
    const DenseTensor places = dense::to_device(rows, table.device());

    if (const int64_t needed = admission.rows.back() + 1; needed > table.size(0)) {
      const int64_t most = vocabulary.max_rows() > 0 ? vocabulary.max_rows() : INT64_MAX;
      grow_table(table, smaller(larger(needed, table.size(0) + table.size(0) / 2), most));
      ++changes;
    }
    table_rows = table.size(0);
    if (admission.evictions > 0) {
      forget_table_rows(table, dense::slice(rows, 0, 0, admission.evictions));
      ++changes;
    }
    dense::put_rows_into(dense_of(kHashEmbedding, table), values, places);
    dense_of(kHashEmbedding, table).storage()->mark_written();
  }

  Vocabulary vocabulary;
  uint64_t seed;
  double init_std;
  int64_t changes = 0;     // that make the rows of an earlier lookup out of date
  int64_t table_rows = 0;  // after the last of those
};

HashEmbedding::HashEmbedding(int64_t width, const HashEmbeddingOptions& options)
    : weight(register_parameter("weight", first_rows(width, options))),
      state_(std::make_shared<State>(
          Vocabulary(options.max_rows, options.min_count),
          options.seed ? *options.seed : randint(INT64_MAX, {}, kCPU).item<uint64_t>(),
          options.init_std)) {
  leaf_of(weight)->assigns_own_rows = true;
}

Tensor HashEmbedding::forward(const Tensor& ids) const {
  const Traced traced(kHashEmbedding);
  const DenseTensor& given = dense_of(kHashEmbedding, ids);
  if (given.dtype() != kLong && given.dtype() != kInt)
    fail(kHashEmbedding, "the ids must be Long or Int, not ", given.dtype());
  const Dims sizes = concat(ids.sizes(), weight.size(1));
  if (weight.is_meta()) return weight.new_empty(sizes);
  internal::check_floating(kHashEmbedding, weight);
  if (dense_of(kHashEmbedding, weight).dim() != 2 || weight.size(0) < size())
    fail(kHashEmbedding, "there are ", size(), " ids, but the weight has shape ", weight.sizes());

  const DenseTensor keys = dense::clone(dense::to_device(given, kCPU), kLong);
  State& state = *state_;
  const auto admit = [&](const Vocabulary::Admission& admission) {
    state.admit(weight, admission);
  };
  std::vector<int64_t> rows = is_training() && !engine::is_recomputing()
                                  ? state.vocabulary.see(elements_of(keys), admit)
                                  : state.vocabulary.rows().find(elements_of(keys));
  const sparse::Matrix matrix = picking(std::move(rows), weight.size(0), weight.device());

  // A later lookup may grow the table or evict some of these ids, before backward gets here.
  const auto derivative = [now = state_, then = state.changes, keys, matrix](internal::Grad g) {
    if (now->changes == then) return internal::lookup_gradient(matrix, {}, g);
    return internal::lookup_gradient(
        picking(now->vocabulary.rows().find(elements_of(keys)), now->table_rows, g.device()), {},
        g);
  };
  return internal::shaped(
      internal::record(kHashEmbedding, sparse::spmm(matrix, {}, dense_of(kHashEmbedding, weight)),
                       internal::wrt(weight, derivative)),
      sizes);
}

int64_t HashEmbedding::size() const { return state_->vocabulary.rows().size(); }

Tensor HashEmbedding::ids() const {
  return Tensor(index_vector(state_->vocabulary.rows().ids(), kCPU));
}

void HashEmbedding::write_own_state(const std::string& prefix, StateDict& state) const {
  state_->vocabulary.write_state(prefix, state);
  state[prefix + "seed"] = tensor(static_cast<int64_t>(state_->seed), kCPU);
}

void HashEmbedding::read_own_state(const std::string& prefix, StateLoad& load) {
  const Tensor saved_weight = load.peek(prefix + "weight");
  const bool has_ids = load.peek(prefix + "ids").defined();
  const Tensor seed = load.take_like(prefix + "seed", empty({}, dtype(kLong).device(kCPU)));
  std::optional<Vocabulary> saved = state_->vocabulary.read_state(prefix, load);
  if (saved_weight.defined() != has_ids)
    return load.report(prefix + "weight", "and its ids cannot be loaded without each other");
  if (!has_ids || !saved) return;
  if (saved_weight.dim() != 2 || saved_weight.size(0) < saved->rows().size())
    return load.report(prefix + "weight", "does not have a row for each id");
  load.allow_other_rows(weight);
  load.on_success([this, seed, vocabulary = *std::move(saved)]() mutable {
    state_->vocabulary = std::move(vocabulary);
    if (seed.defined()) state_->seed = seed.item<int64_t>();
    state_->table_rows = weight.size(0);
    ++state_->changes;
  });
}

}  // namespace lacuna::nn
