#include "lacuna/train/distributed/process_group.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>

#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/fingerprint.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/meta/backend.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/distributed/internal/exchange.h"
#include "lacuna/train/distributed/internal/summation.h"

namespace lacuna::distributed {
namespace {

// After a failure MPI is not finalised, which makes mpirun abort the job. A rank that exits early
// with success tells the others, which would otherwise wait for it for ever.
void finish_mpi(int status, void* world) {
  int is_finished = 0;
  MPI_Finalized(&is_finished);
  if (status != 0 || is_finished) return;
  for (;;) {
    try {
      static_cast<Communicator*>(world)->agree_to_end();
      break;
    } catch (const SharedError&) {
      continue;  // the error is for the ranks that are still working
    } catch (const std::exception&) {
      return;
    }
  }
  MPI_Finalize();
}

std::vector<Tensor> exchange_parts(Communicator& communicator, std::string_view op,
                                   const std::vector<Tensor>& parts) {
  const auto sizes = communicator.agree(op, [&] {
    if (std::ssize(parts) != communicator.size())
      fail(op, "there are ", communicator.size(), " ranks, but ", parts.size(), " parts");
    Intent intent = {describe(op, parts[0], 1)};
    for (const Tensor& part : parts) {
      intent.numbers.push_back(dense_of(op, part).dim() > 0 ? part.size(0) : 1);
      if (describe(op, part, 1) != intent.terms)
        fail(op, "the parts differ: ", intent.terms, " and ", describe(op, part, 1));
    }
    return intent;
  });
  std::vector<Tensor> received;
  Exchange exchange(communicator);
  for (int rank = 0; rank < communicator.size(); ++rank) {
    const DenseTensor& part = dense_of(op, parts[rank]);
    Dims shape = part.sizes().dims();
    if (!shape.empty()) shape[0] = sizes[rank][communicator.rank()];
    exchange.send(rank, part);
    exchange.receive(rank, dense_of(op, received.emplace_back(part.new_empty(shape))));
  }
  exchange.finish();
  return received;
}

// Each rank that has a term announced its number of sparse dimensions, its dtype, and then its
// sizes.
Summation::Term common_term(const Tensor& x, const std::vector<std::vector<int64_t>>& said) {
  Summation::Term term = {x.defined() ? Tensor(value_of("all_reduce", x)) : x,
                          {},
                          kFloat,
                          x.defined() ? x.device() : resolve(default_device()),
                          0};
  std::optional<size_t> first;
  for (size_t rank = 0; rank < said.size(); ++rank) {
    if (said[rank].empty()) continue;
    const int64_t sparse_dim = said[rank][0];
    const auto dtype = static_cast<DType>(said[rank][1]);
    const IntArrayRef sizes = IntArrayRef(said[rank]).slice(2);
    if (first && (dtype != term.dtype || sizes != term.sizes)) {
      fail_everywhere("all_reduce", "the ranks disagree: rank ", *first, " has ", term.dtype, ' ',
                      IntArrayRef(term.sizes), ", and rank ", rank, " has ", dtype, ' ', sizes);
    }
    first = first.value_or(rank);
    term.sizes = sizes.dims();
    term.dtype = dtype;
    term.sparse_dim = std::max(term.sparse_dim, sparse_dim);
  }
  if (x.is_sparse()) term.value = term.value.to_sparse(term.sparse_dim);
  return term;
}

}  // namespace

std::string describe(std::string_view op, const Tensor& x, int64_t first) {
  if (value_of(op, x).stored().device().is_meta()) meta::fail_without_data(op);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << x.dtype() << " [";
  for (int64_t dim = 0; dim < x.dim(); ++dim)
    text << (dim > 0 ? ", " : "") << (dim < first ? "any" : std::to_string(x.size(dim)));
  text << ']';
  if (x.is_sparse())
    text << ' ' << x.layout() << " of " << x.nnz() << " entries in pattern " << std::hex
         << dense::item(
                dense::fingerprint(dense::cast(sparse_of(op, x).sparsity().positions(), kLong)));
  return text.str();
}

ProcessGroup ProcessGroup::world() {
  // Never destroyed: it is needed at exit.
  static const auto* const all = [] {
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (int provided = 0; !is_started)
      check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    const auto* group = new ProcessGroup(MPI_COMM_WORLD);
    if (!is_started) on_exit(finish_mpi, &communicator_of(*group));
    return group;
  }();
  return *all;
}

ProcessGroup::ProcessGroup(MPI_Comm communicator, const GroupOptions& options)
    : communicator_(std::make_shared<Communicator>(communicator, options)) {
  communicator_->agree("ProcessGroup", [&] {
    return Intent{"messages of " + std::to_string(options.largest_message_bytes) + " bytes"};
  });
}

int ProcessGroup::rank() const { return communicator_->rank(); }
int ProcessGroup::size() const { return communicator_->size(); }
int64_t ProcessGroup::bytes_sent() const { return communicator_->bytes_sent; }

void ProcessGroup::barrier() const {
  communicator_->agree("barrier", [] { return Intent(); });
}

void ProcessGroup::together(const std::function<void()>& work) const {
  communicator_->agree("together", [&] {
    work();
    return Intent();
  });
}

// A scatter from the root followed by an all-gather, so that no rank sends more than twice the
// tensor's size.
void ProcessGroup::broadcast(const Tensor& x, int root) const {
  constexpr std::string_view kOp = "broadcast";
  DenseTensor flat;
  communicator_->agree(kOp, [&] {
    if (root < 0 || root >= size()) fail(kOp, "the root must be in [0, ", size(), "), not ", root);
    Intent intent = {describe(kOp, x) + " from rank " + std::to_string(root)};
    const DenseTensor& stored = value_of(kOp, x).stored();
    if (stored.share() && size() > 1)
      fail(kOp,
           "this is a share of a table, so the root's rows would replace the other ranks' own");
    if (rank() != root && dense::overlaps_itself(stored))
      fail(kOp, "several elements of this tensor are one place in memory; use a clone()");
    flat = dense::reshape(dense::contiguous(stored), stored.numel());
    return intent;
  });
  const auto share = [&](int owner) { return share_of(flat, owner, size()); };
  Exchange exchange(*communicator_);
  for (int other = 0; rank() == root && other < size(); ++other) exchange.send(other, share(other));
  exchange.receive(root, share(rank()));
  exchange.finish();
  for (int other = 0; other < size(); ++other) {
    if (other != root) exchange.send(other, share(rank()));
    if (rank() != root) exchange.receive(other, share(other));
  }
  exchange.finish();
  if (rank() == root) return;
  const DenseTensor& stored = value_of(kOp, x).stored();
  if (!stored.is_contiguous()) dense::copy_into(stored, dense::reshape(flat, stored.sizes()));
  stored.storage()->mark_written();
}

Tensor ProcessGroup::all_reduce(const Tensor& x) const {
  const auto said = communicator_->agree("all_reduce", [&] {
    if ((x.defined() ? x.device() : default_device()).is_meta())
      meta::fail_without_data("all_reduce");
    if (!x.defined()) return Intent();
    return Intent{
        .numbers = IntArrayRef(concat({x.sparse_dim(), static_cast<int64_t>(x.dtype())}, x.sizes()))
                       .vec()};
  });
  Summation sum(*communicator_, /*tag=*/0, {common_term(x, said)});
  while (!sum.advance()) std::this_thread::yield();
  return sum.take_sums()[0];
}

std::vector<Tensor> ProcessGroup::all_gather(const Tensor& x) const {
  return exchange_parts(*communicator_, "all_gather", std::vector(size(), x));
}

std::vector<Tensor> ProcessGroup::all_to_all(const std::vector<Tensor>& parts) const {
  return exchange_parts(*communicator_, "all_to_all", parts);
}

}  // namespace lacuna::distributed
