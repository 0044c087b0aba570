#include "lacuna/train/distributed/internal/summation.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map_reduce.h"
#include "lacuna/tensor/dense/views.h"

namespace lacuna::distributed {
namespace {

constexpr std::string_view kOp = "all_reduce";
constexpr int64_t kDense = -1;
constexpr int64_t kMissing = -2;

IntArrayRef sparse_sizes(const Summation::Term& term) {
  return IntArrayRef(term.sizes).slice(0, term.sparse_dim);
}
IntArrayRef entry_sizes(const Summation::Term& term) {
  return IntArrayRef(term.sizes).slice(term.sparse_dim);
}
DType key_dtype(const Summation::Term& term) {
  return dense::index_dtype(product(sparse_sizes(term)));
}

bool is_smaller_sparse(const Summation::Term& term, int64_t entries) {
  const int64_t entry_bytes = product(entry_sizes(term)) * element_size(term.dtype);
  const auto bytes = [](int64_t count, int64_t each) {
    return static_cast<double>(count) * static_cast<double>(each);
  };
  return bytes(entries, entry_bytes + element_size(key_dtype(term))) <
         bytes(product(sparse_sizes(term)), entry_bytes);
}

}  // namespace

Summation::Summation(Communicator& communicator, int tag, std::vector<Term> terms, int64_t divisor)
    : communicator_(communicator),
      exchange_(communicator, tag),
      terms_(std::move(terms)),
      divisor_(divisor),
      descriptions_(DenseTensor::empty({communicator.size(), std::ssize(terms_)}, kLong, kCPU)),
      sums_(terms_.size()) {
  const DenseTensor own = dense::slice(descriptions_, 0, communicator.rank(), 1);
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Tensor& value = terms_[i].value;
    own.data<int64_t>()[i] = !value.defined() ? kMissing : value.is_sparse() ? value.nnz() : kDense;
  }
  for (int rank = 0; rank < communicator.size(); ++rank) {
    exchange_.send(rank, own);
    exchange_.receive(rank, dense::slice(descriptions_, 0, rank, 1));
  }
}

bool Summation::advance() {
  const NoGradGuard no_grad;
  while (stage_ != Stage::kDone && exchange_.try_finish()) {
    if (stage_ == Stage::kDescribing) scatter();
    if (stage_ == Stage::kScattering) gather();
    if (stage_ == Stage::kGathering) unpack();
    stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  }
  return stage_ == Stage::kDone;
}

void Summation::scatter() {
  for (size_t i = 0; i < terms_.size(); ++i) {
    std::vector<int64_t> counts(communicator_.size());
    for (size_t rank = 0; rank < counts.size(); ++rank)
      counts[rank] = descriptions_.data<int64_t>()[rank * terms_.size() + i];
    if (std::ranges::max(counts) == kMissing) continue;
    std::ranges::replace(counts, kMissing, 0);
    if (const Bounds bounds = bounds_of(counts);
        std::ranges::min(counts) != kDense && is_smaller_sparse(terms_[i], bounds.back())) {
      start_entries(i, bounds);
      continue;
    }
    auto vector = std::ranges::find(
        vectors_, terms_[i].dtype, [&](const Vector& each) { return terms_[each.terms[0]].dtype; });
    if (vector == vectors_.end()) vector = vectors_.emplace(vector);
    vector->terms.push_back(i);
  }
  for (Vector& vector : vectors_) start_vector(vector);
  for (Term& term : terms_) term.value = Tensor();
}

void Summation::start_entries(size_t term, const Bounds& bounds) {
  const Term& own = terms_[term];
  const auto& [index, keys, values] = entries_.emplace_back(
      Entries{term, DenseTensor::empty(bounds.back(), key_dtype(own), own.device),
              DenseTensor::empty(concat(bounds.back(), entry_sizes(own)), own.dtype, own.device)});
  const DenseTensor own_keys =
      own.value.defined()
          ? dense::cast(sparse_of(kOp, own.value).sparsity().positions(), keys.dtype())
          : DenseTensor();
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    if (own.value.defined()) {
      exchange_.send(rank, own_keys);
      exchange_.send(rank, sparse_of(kOp, own.value).values());
    }
    exchange_.receive(rank, rows_of(keys, bounds, rank));
    exchange_.receive(rank, rows_of(values, bounds, rank));
  }
}

void Summation::start_vector(Vector& vector) {
  const Device device = terms_[vector.terms[0]].device;
  std::vector<DenseTensor> parts;
  for (const size_t i : vector.terms) {
    const Term& term = terms_[i];
    const DenseTensor whole = term.value.defined() ? dense_of(kOp, term.value.to_dense())
                                                   : dense::zeros(term.sizes, term.dtype, device);
    parts.push_back(dense::to_device(dense::reshape(whole, whole.numel()), device));
  }
  vector.elements = parts.size() == 1 ? parts[0] : dense::cat(kOp, parts, 0);
  const int ranks = communicator_.size();
  vector.shares = vector.elements.new_empty(
      {ranks, share_of(vector.elements, communicator_.rank(), ranks).numel()});
  for (int rank = 0; rank < ranks; ++rank) {
    exchange_.send(rank, share_of(vector.elements, rank, ranks));
    exchange_.receive(rank, dense::slice(vector.shares, 0, rank, 1));
  }
}

void Summation::gather() {
  const int ranks = communicator_.size();
  for (Vector& vector : vectors_) {
    vector.elements = vector.elements.new_empty(vector.elements.numel());
    const DenseTensor own = share_of(vector.elements, communicator_.rank(), ranks);
    const DenseTensor total =
        dense::sum_of<fn::Copy>(kOp, 0, divisor_, std::exchange(vector.shares, {}));
    dense::copy_into(own, dense::reshape(total, own.numel()));
    for (int rank = 0; rank < ranks; ++rank) {
      exchange_.send(rank, own);
      exchange_.receive(rank, share_of(vector.elements, rank, ranks));
    }
  }
  for (const auto& [term, keys, values] : std::exchange(entries_, {})) {
    const IntArrayRef sizes = sparse_sizes(terms_[term]);
    const Groups groups(keys, product(sizes));
    const DenseTensor sums = sparse::fold_groups(Fold::kSum, groups, values);
    if (divisor_ != 1) dense::map_into<fn::Div>(kOp, sums, sums, dense::number(divisor_));
    sums_[term] = Tensor(SparseTensor({Pattern::from_keys(sizes, groups.keys()), kSparse}, sums));
  }
}

void Summation::unpack() {
  for (const Vector& vector : std::exchange(vectors_, {})) {
    int64_t start = 0;
    for (const size_t i : vector.terms) {
      const DenseTensor sum = dense::reshape(
          dense::slice(vector.elements, 0, start, product(terms_[i].sizes)), terms_[i].sizes);
      sums_[i] = Tensor(
          dense::to_device(vector.terms.size() == 1 ? sum : dense::clone(sum), terms_[i].device));
      start += sum.numel();
    }
  }
}

}  // namespace lacuna::distributed
