#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"

// Work is divided by shape alone, never by the size of the card, so that the bits repeat.

namespace lacuna::cuda {
namespace {

// Enough blocks to fill any card several times.
constexpr int64_t kEnoughBlocks = 2 * kTicketCounters;
constexpr int64_t kLongestRankedPiece = 4096;

// A team for `length` packs in each lane. Each thread gets a few, and beyond some a block takes
// over.
TeamShape team_for(int64_t lanes, int64_t length) {
  constexpr int64_t kUsualSteps = 4;
  constexpr int64_t kMostSteps = 16;
  const TeamShape small = TeamShape::within_warp(lanes, ceil_div(length, kUsualSteps));
  return length <= kMostSteps * small.ways() ? small : TeamShape{kBlockBits, small.lane_bits};
}

ReducePlan plan_for(const ReduceArgs& args) {
  constexpr int64_t kFewestSteps = 8;  // for each thread of a unit that is split
  const int64_t packs = ceil_div(args.inner, kPackSize);
  const int64_t steps = args.inner == 1 ? ceil_div(args.length, kPackSize) : args.length;
  const TeamShape team = team_for(packs, steps);
  const int64_t tiles = ceil_div(packs, team.lanes());
  const int64_t splits =
      smaller(kEnoughBlocks / (args.outer * tiles), steps / (kFewestSteps * team.ways()));
  return {team, tiles, steps, team.is_block() ? larger(splits, 1) : 1};
}

template <class T, bool kPlain>
void fold(const ReduceArgs& args, const MapArgs& terms) {
  const ReducePlan plan = plan_for(args);
  const int64_t teams = args.outer * plan.tiles * plan.splits;
  const bool is_split = plan.splits > 1;
  const Scratch partials(is_split ? teams * plan.team.lanes() * kPackSize : 0, args.out.dtype);
  launch(teams * plan.team.size(),
         Reduce<T, kPlain>{args, Terms<T>(terms), plan, partials.as<Pack<T>>(),
                           is_split ? ticket_counters() : nullptr});
}

template <class T>
void rank(const TopKArgs& args, const int64_t* origins = nullptr) {
  const int64_t pieces = larger(args.length / kLongestRankedPiece, 1);
  const TeamShape team = team_for(1, args.length / pieces);
  const int64_t threads = args.rows * pieces * team.size();
  if (pieces == 1) return launch(threads, SelectBest<T>{args, team, 1, origins, nullptr});
  const Scratch positions(args.rows * pieces * args.k, kLong);
  const Scratch values(args.rows * pieces * args.k, args.in.dtype);
  TopKArgs first = args;
  first.out = positions.as<int64_t>();
  launch(threads, SelectBest<T>{first, team, pieces, origins, values.as<T>()});
  rank<T>({args.out, values.elements(), args.rows, pieces * args.k, args.k, args.largest},
          first.out);
}

}  // namespace

void CudaBackend::reduce(const ReduceArgs& args) {
  MapArgs terms = {};
  terms.functor = fn::Elementwise::kIndex<fn::Copy>;
  terms.arity = 1;
  terms.inputs[0] = {
      args.in, 0, {1, args.inner > 1 ? args.inner : args.length, args.length * args.inner}};
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    args.in.dtype == kDTypeOf<T> ? fold<T, true>(args, terms) : fold<T, false>(args, terms);
  });
}

bool CudaBackend::try_reduce_terms(const ReduceArgs& args, const MapArgs& terms) {
  if (is_heavy(terms.functor)) return false;
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) { fold<T, false>(args, terms); });
  return true;
}

void CudaBackend::softmax(const SoftmaxArgs& args) {
  rowwise({.function = args.logarithm ? RowFunction::kLogSoftmax : RowFunction::kSoftmax,
           .out = args.out,
           .in = args.in,
           .segments = args.rows,
           .members = args.rows * args.length});
}

void CudaBackend::rowwise(const RowwiseArgs& args) {
  const int64_t length = ceil_div(args.members, args.segments);
  const int64_t packs = ceil_div(length, kPackSize);
  const int64_t rows = args.segments * args.width;
  visit_floating_dtype(args.out.dtype, [&]<class T>(T) {
    if (args.offsets.is_identity()) {
      const TeamShape team = team_for(1, packs);
      launch(rows * team.size(), Rowwise<T, false>{args, team, length});
    } else {
      const TeamShape team = TeamShape::within_warp(1, larger(packs, 4));
      launch(rows * team.size(), Rowwise<T, true>{args, team, length});
    }
  });
}

void CudaBackend::top_k(const TopKArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) { rank<T>(args); });
}

}  // namespace lacuna::cuda
