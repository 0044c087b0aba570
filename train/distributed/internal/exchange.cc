#include "lacuna/train/distributed/internal/exchange.h"

#include <numeric>
#include <thread>
#include <utility>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/dense/transfer.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/cuda/pinned.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::distributed {

Exchange::~Exchange() {
  // After a failure MPI may still read and write these, so they must never be freed.
  if (!requests_.empty())
    static_cast<void>(in_use_.release());  // NOLINT(bugprone-unused-return-value)
}

void Exchange::send(int to, const DenseTensor& x) {
  if (x.numel() == 0) return;
  if (to == communicator_.rank()) return to_self_.push_back(x);
  communicator_.bytes_sent += x.numel() * element_size(x.dtype());
  post(visible_to_mpi(dense::contiguous(x), Access::kRead),
       [&](std::byte* data, int bytes, MPI_Request* request) {
         return MPI_Isend(data, bytes, MPI_BYTE, to, tag_, communicator_.handle(), request);
       });
}

void Exchange::receive(int from, const DenseTensor& into) {
  if (into.numel() == 0) return;
  if (from == communicator_.rank()) {
    if (to_self_.front().data() != into.data()) arrivals_.push_back({to_self_.front(), into});
    return to_self_.pop_front();
  }
  post(visible_to_mpi(into, Access::kWrite), [&](std::byte* data, int bytes, MPI_Request* request) {
    return MPI_Irecv(data, bytes, MPI_BYTE, from, tag_, communicator_.handle(), request);
  });
}

DenseTensor Exchange::visible_to_mpi(const DenseTensor& x, Access access) {
  if (x.device().is_cpu()) return x;
  if (communicator_.options().cuda_aware == true) {
    // MPI knows nothing of streams.
    Launch("MPI", x.device()).read(x);
    current_stream(x.device()).synchronize();
    return x;
  }
  DenseTensor pinned(cuda::allocate_pinned(x.numel() * element_size(x.dtype())), x.dtype(),
                     x.sizes().dims(), contiguous_strides(x.sizes()));
  if (access == Access::kRead) {
    dense::transfer(pinned, x);
  } else {
    arrivals_.push_back({pinned, x});
  }
  return pinned;
}

template <class Post>
void Exchange::post(const DenseTensor& x, const Post& start) {
  in_use_->push_back(x);
  const DeviceGuard guard(x.device());
  const int64_t bytes = x.numel() * element_size(x.dtype());
  const int64_t most = communicator_.options().largest_message_bytes;
  for (int64_t done = 0; done < bytes; done += most) {
    check_mpi(start(x.data() + done, static_cast<int>(smaller(most, bytes - done)),
                    &requests_.emplace_back(MPI_REQUEST_NULL)));
  }
}

bool Exchange::try_finish() {
  int have_arrived = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &have_arrived,
                        MPI_STATUSES_IGNORE));
  if (!have_arrived) return false;
  requests_.clear();
  in_use_->clear();
  for (const auto& [source, destination] : std::exchange(arrivals_, {})) {
    dense::copy_into(destination, dense::to_device(source, destination.device()));
  }
  return true;
}

void Exchange::finish() {
  while (!try_finish()) std::this_thread::yield();
}

DenseTensor share_of(const DenseTensor& x, int index, int count) {
  const auto start = [&](int64_t i) { return smaller(x.numel(), i * ceil_div(x.numel(), count)); };
  return dense::slice(x, 0, start(index), start(index + 1) - start(index));
}

Bounds bounds_of(const std::vector<int64_t>& counts) {
  Bounds bounds(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), bounds.begin() + 1);
  return bounds;
}

DenseTensor rows_of(const DenseTensor& x, const Bounds& bounds, int rank) {
  return dense::slice(x, 0, bounds[rank], bounds[rank + 1] - bounds[rank]);
}

std::vector<DenseTensor> exchange_rows(Communicator& communicator,
                                       const std::vector<RowTrade>& trades) {
  const bool is_alone = communicator.size() == 1;
  std::vector<DenseTensor> received;
  received.reserve(trades.size());
  for (const auto& [x, outgoing, incoming] : trades)
    received.push_back(is_alone ? x : x.new_empty(concat(incoming->back(), x.sizes().slice(1))));
  if (is_alone) return received;
  Exchange exchange(communicator);
  for (size_t i = 0; i < trades.size(); ++i) {
    for (int rank = 0; rank < communicator.size(); ++rank) {
      exchange.send(rank, rows_of(trades[i].rows, *trades[i].outgoing, rank));
      exchange.receive(rank, rows_of(received[i], *trades[i].incoming, rank));
    }
  }
  exchange.finish();
  return received;
}

}  // namespace lacuna::distributed
