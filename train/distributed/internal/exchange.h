#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/train/distributed/internal/communicator.h"

namespace lacuna::distributed {

/// Tensors on their way between ranks. Every collective operation is made of these.
///
/// Between two ranks, the tensors of one tag are received in the order in which they are sent, and
/// the two must agree on their sizes. A rank may send to itself.
class Exchange : Scoped {
 public:
  explicit Exchange(Communicator& communicator, int tag = 0)
      : communicator_(communicator), tag_(tag) {}
  ~Exchange();

  /// Nothing may change the tensor until the exchange is finished.
  void send(int to, const DenseTensor& x);
  /// The tensor is contiguous. What a rank sends to itself, it must send first.
  void receive(int from, const DenseTensor& into);

  /// Makes progress without blocking, and returns whether all messages have arrived.
  bool try_finish();
  void finish();

 private:
  // What is copied at the end: out of pinned memory, or from this rank itself.
  struct Arrival {
    DenseTensor source;
    DenseTensor destination;
  };

  // The memory to give to MPI: the tensor itself once the device has finished with it, or a pinned
  // staging buffer if MPI cannot use its memory.
  DenseTensor visible_to_mpi(const DenseTensor& x, Access access);

  template <class Post>
  void post(const DenseTensor& x, const Post& start);

  Communicator& communicator_;
  int tag_;
  std::vector<MPI_Request> requests_;
  std::unique_ptr<std::vector<DenseTensor>> in_use_ = std::make_unique<std::vector<DenseTensor>>();
  std::vector<Arrival> arrivals_;
  std::deque<DenseTensor> to_self_;
};

/// Splits a vector into `count` nearly equal chunks, and returns chunk `index`.
DenseTensor share_of(const DenseTensor& x, int index, int count);

/// Rows `bounds[r]` up to `bounds[r + 1]` of a tensor are rank r's.
using Bounds = std::vector<int64_t>;

Bounds bounds_of(const std::vector<int64_t>& counts);
DenseTensor rows_of(const DenseTensor& x, const Bounds& bounds, int rank);

/// A tensor of which each rank is to get some rows, and the rows that will come back from each.
struct RowTrade {
  DenseTensor rows;
  const Bounds* outgoing;
  const Bounds* incoming;
};

/// Makes several trades in one round, and returns the rows that each has brought here. A rank that
/// is alone gets its own tensors.
std::vector<DenseTensor> exchange_rows(Communicator& communicator,
                                       const std::vector<RowTrade>& trades);

inline DenseTensor exchange_rows(Communicator& communicator, const DenseTensor& x,
                                 const Bounds& outgoing, const Bounds& incoming) {
  return exchange_rows(communicator, {{x, &outgoing, &incoming}})[0];
}

}  // namespace lacuna::distributed
