#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/support/scoped.h"
#include "lacuna/train/distributed/process_group.h"

namespace lacuna::distributed {

/// As `fail`, for a problem that every rank has found.
template <class... Parts>
[[noreturn]] void fail_everywhere(std::string_view op, const Parts&... parts) try {
  fail(op, parts...);
} catch (const Error& error) {
  throw SharedError(error.what());
}

/// What a rank announces to the others before a collective operation.
struct Intent {
  /// A description of the call that must be equal on every rank. The error shows it if it is not.
  std::string terms = {};
  /// Numbers that may differ between ranks, such as sizes.
  std::vector<int64_t> numbers = {};
};

/// A private copy of an MPI communicator, and the way in which its ranks keep in step.
class Communicator : Scoped {
 public:
  Communicator(MPI_Comm original, const GroupOptions& options);
  ~Communicator();

  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  const GroupOptions& options() const { return options_; }

  /// Every collective operation starts here, and returns each rank's numbers. If the ranks are in
  /// different operations, their terms differ, or `prepare` throws on any, all throw a SharedError.
  /// So they do if a device has met a bad index.
  std::vector<std::vector<int64_t>> agree(std::string_view op,
                                          const std::function<Intent()>& prepare) const;

  /// The same as the program exits, when CUDA may have shut down.
  void agree_to_end() const;

  /// What this rank has sent to others in tensors.
  int64_t bytes_sent = 0;
  /// A counter that numbers the sharded tables and their lookups, identically on every rank.
  int64_t serial = 0;

 private:
  std::vector<std::string> all_gather(const std::string& message) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  GroupOptions options_;
};

/// An Error unless a call of MPI succeeded.
void check_mpi(int status);

/// A tensor's layout, dtype and sizes from dimension `first` on, as terms for ranks to agree on. An
/// error if it has no elements to send.
std::string describe(std::string_view op, const Tensor& x, int64_t first = 0);

}  // namespace lacuna::distributed
