#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/distributed/internal/exchange.h"

namespace lacuna::distributed {

/// A non-blocking all-reduce of several tensors, whose sums are bitwise identical on every rank.
///
/// Each rank's term may be dense, sparse or missing. Sparse terms are all-gathered as entries,
/// unless some rank's term is dense or together they take more bytes than a dense one. Dense terms
/// of one dtype are joined into one vector, which is summed by a reduce-scatter and then an
/// all-gather.
class Summation : Scoped {
 public:
  struct Term {
    Tensor value;  // undefined if this rank has none
    Dims sizes;
    DType dtype;
    Device device;
    int64_t sparse_dim;  // of the terms that are sparse
  };

  /// The ranks must agree on all but the values. The sums are divided by `divisor`. Summations that
  /// are under way at once need different tags.
  Summation(Communicator& communicator, int tag, std::vector<Term> terms, int64_t divisor = 1);

  /// Goes as far as it can without waiting, and says whether it is done.
  bool advance();

  /// Once it is done, a sum for each term, in memory that nothing else has: dense, COO, or
  /// undefined if no rank had the term.
  std::vector<Tensor> take_sums() { return std::move(sums_); }

 private:
  enum class Stage : uint8_t { kDescribing, kScattering, kGathering, kDone };

  struct Entries {
    size_t term;
    DenseTensor keys;
    DenseTensor values;
  };

  struct Vector {
    std::vector<size_t> terms;
    DenseTensor elements = {};
    DenseTensor shares = {};  // this rank's share, from each rank
  };

  void scatter();
  void start_entries(size_t term, const Bounds& bounds);
  void start_vector(Vector& vector);
  void gather();
  void unpack();

  Communicator& communicator_;
  Exchange exchange_;
  std::vector<Term> terms_;
  int64_t divisor_;
  Stage stage_ = Stage::kDescribing;
  DenseTensor descriptions_;  // [ranks, terms]: a number of entries, or dense, or missing
  std::vector<Entries> entries_;
  std::vector<Vector> vectors_;
  std::vector<Tensor> sums_;
};

}  // namespace lacuna::distributed
