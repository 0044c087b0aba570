#pragma once

/// \file
/// Groups of MPI processes, and their collective operations.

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

/// The options of a ProcessGroup.
struct GroupOptions {
  /// Whether MPI accepts pointers to CUDA memory. Unless this is true, CUDA tensors go through
  /// pinned host memory. Lacuna's memory is from a stream-ordered pool, which many CUDA-aware MPIs
  /// cannot share.
  std::optional<bool> cuda_aware = {};
  /// The size above which a message is split, since MPI counts in 32 bits.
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
  /// Returns the group of all processes of the job, which is one process if mpirun did not start
  /// it. Unless the program has initialised MPI, this does so, and finalises it at exit.
  static ProcessGroup world();

  /// Makes a group from the program's own communicator, all of whose ranks must call this. The
  /// group uses a duplicate of it, so their messages do not mix.
  explicit ProcessGroup(MPI_Comm communicator, const GroupOptions& options = {});

  /// Returns the number of this process in the group, from 0.
  int rank() const;
  /// Returns the number of processes in the group.
  int size() const;
  /// Returns how many bytes of tensors this rank has sent to others so far.
  int64_t bytes_sent() const;

  /// Waits until every rank has called it.
  void barrier() const;

  /// Runs `work`, and if it throws on any rank, throws on all.
  void together(const std::function<void()>& work) const;

  /// Overwrites `x` on every other rank with the root's elements. A sparse `x` must have the same
  /// pattern on all ranks.
  void broadcast(const Tensor& x, int root = 0) const;

  /// Returns the sum of every rank's `x`, bitwise identical on all ranks. Each rank may pass a
  /// dense, sparse or undefined tensor. The sum is COO if no term is dense and their entries take
  /// fewer bytes than a dense tensor would; it is undefined if all terms are; otherwise it is
  /// dense. A rank that passes an undefined tensor gets the sum on its default device.
  [[nodiscard]] Tensor all_reduce(const Tensor& x) const;

  /// Returns every rank's dense `x`, in order of rank. The tensors may differ in their first
  /// dimension.
  [[nodiscard]] std::vector<Tensor> all_gather(const Tensor& x) const;

  /// Sends `parts[r]` to rank r, and returns what each rank has sent to this one. The parts are
  /// dense, and may differ in their first dimension.
  [[nodiscard]] std::vector<Tensor> all_to_all(const std::vector<Tensor>& parts) const;

 private:
  /// \cond INTERNAL
  friend Communicator& communicator_of(const ProcessGroup& group) { return *group.communicator_; }
  /// \endcond

  std::shared_ptr<Communicator> communicator_;
};

}  // namespace lacuna::distributed
