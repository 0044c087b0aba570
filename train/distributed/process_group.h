#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna::distributed {

class Communicator;

/// An error that every rank of a group gets from the same call. The group stays usable.
class SharedError : public Error {
 public:
  using Error::Error;
};

struct GroupOptions {
  /// Whether MPI takes pointers to CUDA memory. By default Open MPI is asked, and any other is
  /// taken not to.
  std::optional<bool> cuda_aware = {};
  /// Longer messages are cut up, since MPI counts in 32 bits.
  int largest_message_bytes = 1 << 30;
};

/// Processes that compute together, each with a rank. It is a handle: copies are the same group.
/// One thread at a time may use it.
///
/// Every rank must make the same calls in the same order. If they do not, if their tensors do not
/// fit together, or if one has a bad argument, all get a SharedError. Results are outside the
/// graph.
class ProcessGroup {
 public:
  /// All processes of the job; one, if it was not started by mpirun. This starts MPI unless the
  /// program has, and then ends it at exit.
  static ProcessGroup world();

  /// The ranks of the program's own communicator, all of which must call this. It uses a copy, so
  /// messages do not mix.
  explicit ProcessGroup(MPI_Comm communicator, const GroupOptions& options = {});

  int rank() const;
  int size() const;
  /// In tensors, from this rank to others, so far.
  int64_t bytes_sent() const;

  void barrier() const;

  /// Runs `work`, and if it throws on any rank, throws on all.
  void together(const std::function<void()>& work) const;

  /// Writes the root's elements into `x` on every other rank. A sparse `x` must have one pattern on
  /// all.
  void broadcast(const Tensor& x, int root = 0) const;

  /// The sum of every rank's `x`, with the same bits on each. Ranks may give dense, sparse or
  /// undefined tensors. The sum is COO if no term is dense and their entries are fewer bytes than a
  /// dense one; undefined if all are; and otherwise dense. A rank without a term gets it on the
  /// default device.
  [[nodiscard]] Tensor all_reduce(const Tensor& x) const;

  /// Every rank's dense `x`. They may differ in their first size.
  [[nodiscard]] std::vector<Tensor> all_gather(const Tensor& x) const;

  /// Sends `parts[r]` to rank r, and returns what each rank has sent here. They are dense, and may
  /// differ in their first size.
  [[nodiscard]] std::vector<Tensor> all_to_all(const std::vector<Tensor>& parts) const;

 private:
  friend Communicator& communicator_of(const ProcessGroup& group) { return *group.communicator_; }

  std::shared_ptr<Communicator> communicator_;
};

}  // namespace lacuna::distributed
