#include "lacuna/sparse/cuda/backend.h"

#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>

#include "lacuna/sparse/cuda/kernels/kernel.h"
#include "lacuna/sparse/cuda/sparse_driver.h"
#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/scratch.h"

// cuSPARSE finds the pattern of a sparse product, and solves triangular systems. Other products are
// our own kernels', unless it is asked for: it promises nothing about the accuracy of a long sum,
// and its only SpMM that gives the same bits in every run is meant for column-major operands.

namespace lacuna::cuda {
namespace {

using Routine = LibraryProduct::Routine;
constexpr std::array kRoutineNames = {"spmv", "spmm", "sddmm"};

template <class Body>
void launch(int64_t threads, const Body& body) {
  if (threads > 0)
    sparse_call().launch({SparseKernels::kIndex<Body>, &body, threads}, current_native_stream());
}

int64_t tiles_of(const SpmmArgs& args, TeamShape team) {
  return ceil_div(args.width, int64_t{kPackSize} * team.lanes());
}

// Which row each chunk of a pattern's entries lies within. The first product finds that out.
struct ChunkPlan final : Plan {
  explicit ChunkPlan(int64_t chunks) : rows(chunks, kLong) {}

  Scratch rows;
  bool is_made = false;
};

template <class T, class Index, bool kOnlySums>
Ref<Storage> fold_chunks(const SpmmArgs& args, IndexInput row_of_each = {}) {
  const bool has_long_rows = !args.offsets.is_identity() || !row_of_each.is_identity();
  if (!has_long_rows || args.entries < kChunk) return allocate_storage(0);
  Ref<Storage> memory = allocate_storage(Partials<T>::bytes(args));
  const Partials<T> partials(args, memory->address());
  const TeamShape team = team_for_rows(args.width, kChunk);
  const int64_t tiles = tiles_of(args, team);
  const auto run = [&](const ChunkPlan* plan) {
    launch(ceil_div(partials.chunks, kBlockWarps) * tiles * kBlockThreads,
           FoldChunks<T, Index, kOnlySums>{args, partials, team.lane_bits, tiles, row_of_each,
                                           plan ? plan->rows.as<int64_t>() : nullptr,
                                           plan && plan->is_made});
  };
  if (args.plans) {
    args.plans->with_plan(
        {.purpose = "chunks", .stream = current_stream(kCUDA)},
        [&] { return std::make_unique<ChunkPlan>(partials.chunks); },
        [&](ChunkPlan& plan) {
          run(&plan);
          plan.is_made = true;
        });
  } else {
    run(nullptr);
  }
  return memory;
}

template <class T, class Index, bool kOnlySums>
void fold_rows(const SpmmArgs& args) {
  const Ref<Storage> partials = fold_chunks<T, Index, kOnlySums>(args);
  const TeamShape team = team_for_rows(args.width, args.entries / args.rows);
  const int64_t tiles = tiles_of(args, team);
  launch(args.rows * tiles * team.size(),
         FoldRows<T, Index, kOnlySums>{args, {args, partials->address()}, team, tiles});
}

bool is_narrow(IndexInput indices, int64_t count) {
  return indices.is_identity() ? count <= INT32_MAX : !indices.is_wide();
}

// The pattern has `entries`, and the dense operands are `width` wide.
void run_in_library(Routine routine, const PlannedPattern& pattern, int64_t entries, int64_t width,
                    Input values, Input left, Input right) {
  // One of the three is the result. It is newly allocated and so already aligned, and is never
  // copied.
  const Aligned aligned_values(values, entries);
  const Aligned aligned_left(left, pattern.rows * width);
  const Aligned aligned_right(right, pattern.columns * width);
  const LibraryProduct product = {
      .routine = routine,
      .dtype = values.dtype,
      .rows = pattern.rows,
      .columns = pattern.columns,
      .entries = entries,
      .width = width,
      .row_array = routine == Routine::kSpmm ? pattern.row_of_each : pattern.offsets,
      .column_array = pattern.column_of_each,
      .values = aligned_values.data(),
      .left = aligned_left.data(),
      .right = aligned_right.data()};
  const Stream stream = current_stream(kCUDA);
  pattern.plans->with_plan(
      {kRoutineNames.at(std::to_underlying(routine)), product.dtype, width, stream},
      [&] { return sparse_driver().plan(product, stream.native_handle()); },
      [&](LibraryPlan& plan) {
        Traced::count_launch();
        plan.run(product, stream.native_handle());
      });
}

CsrMatrix with_values(CsrMatrix matrix, Input values) {
  matrix.values = values;
  return matrix;
}

void spmm_in_library(const SpmmArgs& args) {
  const bool in_order = args.weight_order.is_identity();
  const Scratch ordered(in_order ? 0 : args.entries, args.out.dtype);
  if (!in_order) {
    CudaBackend().move_rows({.out = ordered.elements(),
                             .to = {},
                             .out_rows = args.entries,
                             .in = args.weights,
                             .from = args.weight_order,
                             .in_rows = args.entries,
                             .planes = 1,
                             .count = args.entries,
                             .width = 1,
                             .in_stride = 1});
  }
  run_in_library(args.width == 1 ? Routine::kSpmv : Routine::kSpmm, *args.pattern, args.entries,
                 args.width, in_order ? args.weights : ordered.elements(), args.out, args.dense);
}

}  // namespace

std::atomic<bool>& uses_cusparse() {
  static const char* const setting = std::getenv("LACUNA_USE_CUSPARSE");
  static std::atomic<bool> uses = setting && std::string_view(setting) == "1";
  return uses;
}

bool CudaSparseBackend::plans() const { return uses_cusparse(); }

void CudaSparseBackend::spmm(const SpmmArgs& args) {
  if (args.pattern) return spmm_in_library(args);
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    if constexpr (std::floating_point<T>) {
      if (args.fold == Fold::kSum && args.winners.fold < 0) {
        return is_narrow(args.columns, args.entries) && args.dense_stride * sizeof(T) <= INT32_MAX
                   ? fold_rows<T, int32_t, true>(args)
                   : fold_rows<T, int64_t, true>(args);
      }
    }
    fold_rows<T, int64_t, false>(args);
  });
}

Ref<Storage> CudaSparseBackend::sum_long_rows(const LookupUpdateArgs& args) {
  return visit_floating_dtype(args.sums.dense.dtype, [&]<class T>(T) {
    return fold_chunks<T, int32_t, true>(args.sums, args.update.listed_rows);
  });
}

void CudaSparseBackend::update_rows(const LookupUpdateArgs& args, const Storage& workspace) {
  const UpdateArgs& update = args.update;
  const TeamShape team = team_for_rows(update.width, 1);
  const int64_t threads = (update.all_rows ? update.rows : update.listed) * team.size();
  visit_floating_dtype(args.sums.dense.dtype, [&]<class T>(T) {
    std::visit(
        [&]<class Rule>(const Rule& rule) {
          launch(threads, SumAndUpdate<Rule, T>{rule,
                                                Updater<T>(args.update),
                                                args.sums,
                                                args.step,
                                                {args.sums, workspace.address()},
                                                team,
                                                tiles_of(args.sums, team)});
        },
        args.update.rule);
  });
}

void CudaSparseBackend::sddmm(const SddmmArgs& args) {
  if (args.pattern)
    return run_in_library(Routine::kSddmm, *args.pattern, args.entries, args.width, args.out,
                          args.a, args.b);
  const TeamShape team = TeamShape::within_warp(ceil_div(args.width, kPackSize), 1);
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    is_narrow(args.rows, args.entries) && is_narrow(args.columns, args.entries)
        ? launch(args.entries, SampleProducts<T, int32_t>{args, team})
        : launch(args.entries, SampleProducts<T, int64_t>{args, team});
  });
}

// The lanes depend only on the widths, so backward gets the same bits for a score as forward did.
void CudaSparseBackend::attend(const AttentionArgs& args) {
  const int64_t packs = ceil_div(larger(larger(args.key_width, args.value_width), 1), kPackSize);
  const TeamShape team = TeamShape::within_warp(packs, args.entries / args.rows);
  const int64_t tiles = ceil_div(packs, team.lanes());
  const int64_t threads = args.batch * args.heads * args.rows * tiles * team.size();
  visit_floating_dtype(args.values.elements.dtype, [&]<class T>(T) {
    using enum AttentionPass;
    if (args.pass == kForward) launch(threads, Attend<T, kForward>{args, team, tiles});
    if (args.pass == kKeys) launch(threads, Attend<T, kKeys>{args, team, tiles});
    if (args.pass == kQueries) launch(threads, Attend<T, kQueries>{args, team, tiles});
  });
}

void CudaSparseBackend::sparse_sddmm(const SparseSddmmArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    launch(args.entries << SampleSparseProducts<T>::kTeamBits, SampleSparseProducts<T>{args});
  });
}

ProductIndices CudaSparseBackend::multiply_patterns(const CsrMatrix& a, const CsrMatrix& b) {
  // cuSPARSE has no purely symbolic product, so both operands get values of one.
  const int64_t count = larger(a.entries, b.entries);
  const Scratch ones(count, kFloat);
  CudaBackend().for_each(count, fn::Arange<double>{ones.elements(), 1, 0});
  Traced::count_wait();
  return sparse_call().multiply_patterns(with_values(a, ones.elements()),
                                         with_values(b, ones.elements()), current_native_stream());
}

void CudaSparseBackend::solve_triangular(const TriangularSolveArgs& args) {
  const Aligned values(args.matrix.values, args.matrix.entries);
  const Aligned right(args.right, args.matrix.rows * args.width);
  const DType dtype = args.out.dtype;
  sparse_call().solve_triangular(with_values(args.matrix, {values.data(), dtype}), args.upper,
                                 {right.data(), dtype}, args.out, args.width,
                                 current_native_stream());
}

}  // namespace lacuna::cuda
