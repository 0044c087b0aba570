// A matrix product is split into tiles of the result. If there are too few tiles for the threads
// and the inner dimension is long, as in a weight's gradient, that dimension is split too (split-K)
// and the partial products are summed.

#include "lacuna/tensor/cpu/gemm.h"

#include <algorithm>
#include <concepts>
#include <tuple>
#include <utility>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/convert.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kMultipliesPerChunk = int64_t{1} << 20;
constexpr int64_t kSmallestPackedSide = 192;
constexpr int64_t kEnoughTiles = 16;

enum class Method : uint8_t { kPacked, kDirect, kDots };

struct Tiling {
  Method method;
  int64_t m;
  int64_t n;
  int64_t k;
};

// The step that cuts `size` into equal parts of about `most`, as a multiple of `unit`.
int64_t even_step(int64_t size, int64_t most, int64_t unit) {
  if (size <= most) return size;
  return ceil_div(ceil_div(size, ceil_div(size, most)), unit) * unit;
}

Tiling choose_tiling(const GemmArgs& args) {
  const auto [m, n, k] = std::tuple(args.m, args.n, args.k);
  Tiling tiling{};
  const bool has_halves = is_half_type(args.a.elements.dtype);
  if (n == 1 && args.a.column_stride == 1 && args.b.row_stride == 1 && !has_halves) {
    tiling = {Method::kDots, smaller(m, grain_for(k + 16)), 1, k};
  } else if (has_halves || (is_floating_point(args.out.dtype) &&
                            smaller(m, smaller(n, k)) >= kSmallestPackedSide)) {
    tiling = {Method::kPacked, even_step(m, 264, 6), even_step(n, 512, 64), k};
  } else {
    const int64_t columns = even_step(n, 128, 64);
    // Each tile packs its own copy of b's columns, so tiles are made taller when there are enough
    // of them.
    const int64_t rows = larger(std::clamp<int64_t>(m / kEnoughTiles, 128, 768),
                                kMultipliesPerChunk / (larger(columns, 16) * k));
    tiling = {Method::kDirect, even_step(m, rows, 24), columns, k};
  }
  if (args.batch * ceil_div(m, tiling.m) * ceil_div(n, tiling.n) < kEnoughTiles) {
    const int64_t depth = kMultipliesPerChunk / (tiling.m * larger(tiling.n, 16));
    tiling.k = even_step(k, larger(depth, 2048), 128);
  }
  return tiling;
}

// A matrix-vector product has the same memory as its transpose, so choose the form that reads the
// matrix along its contiguous dimension.
GemmArgs oriented(GemmArgs args) {
  const bool flip = args.n == 1 ? args.a.column_stride != 1 : args.m == 1 && args.b.row_stride == 1;
  if (flip) {
    std::swap(args.m, args.n);
    std::swap(args.a, args.b);
    std::swap(args.a.row_stride, args.a.column_stride);
    std::swap(args.b.row_stride, args.b.column_stride);
  }
  return args;
}

GemmArgs::Matrix part_of(GemmArgs::Matrix matrix, int64_t batch, int64_t row, int64_t column) {
  matrix.elements = matrix.elements + (batch * matrix.batch_stride + row * matrix.row_stride +
                                       column * matrix.column_stride);
  return matrix;
}

template <class T>
void multiply(Method method, const PackedProduct<T>& p) {
  const auto typed = [](const GemmArgs::Matrix& x) -> MatrixProduct<T>::Matrix {
    return {x.elements.as<T>(), x.row_stride, x.column_stride};
  };
  dispatch<T>([&]<Isa I>() {
    if (method == Method::kDots) {
      multiply_by_vector<I, T>({typed(p.a).data, p.a.row_stride, p.m, p.k}, typed(p.b).data, p.out);
    } else if (method == Method::kDirect) {
      const Scratch<T> workspace(kDirectDepth * ceil_div(p.n, 16) * 16);
      multiply_direct<I, T>({p.out, p.out_row_stride, typed(p.a), typed(p.b), p.m, p.n, p.k},
                            workspace.data());
    } else if constexpr (std::floating_point<T>) {
      const Scratch<T> workspace(p.m * kPackedRowBytes / int64_t{sizeof(T)});
      multiply_packed<I>(p, workspace.data());
    }
  });
}

// Writes out[batch, parts, m, n], where `parts` is the number of splits of the inner dimension. A
// tile of a half type is rounded when it is complete.
template <class T>
void multiply_tiles(const GemmArgs& args, const Tiling& tiling, int64_t parts, Output out) {
  const int64_t down = ceil_div(args.m, tiling.m);
  const int64_t across = ceil_div(args.n, tiling.n);
  const int64_t work = tiling.m * larger(tiling.n, 16) * tiling.k / 16;
  const bool in_pairs = args.a.elements.dtype == kBFloat16 && uses_bfloat16_dots();
  parallel_each(args.batch * parts * down * across, work, [&](int64_t tile) {
    const int64_t column = tile % across * tiling.n;
    const int64_t row = tile / across % down * tiling.m;
    const int64_t plane = tile / across / down;
    const int64_t k = plane % parts * tiling.k;
    const Output corner = out + ((plane * args.m + row) * args.n + column);
    PackedProduct<T> product = {.out = corner.as<T>(),
                                .out_row_stride = args.n,
                                .a = part_of(args.a, plane / parts, row, k),
                                .b = part_of(args.b, plane / parts, k, column),
                                .m = smaller(tiling.m, args.m - row),
                                .n = smaller(tiling.n, args.n - column),
                                .k = smaller(tiling.k, args.k - k),
                                .in_pairs = in_pairs};
    if (out.dtype == kDTypeOf<T>) return multiply(tiling.method, product);
    const Scratch<T> sums(product.m * product.n);
    product.out = sums.data();
    product.out_row_stride = product.n;
    multiply(tiling.method, product);
    convert_tile(corner, {args.n, 1}, Output::of(sums.data()), {product.n, 1}, product.m,
                 product.n);
  });
}

// A vector times a matrix is the sum of that matrix's rows, each times one number.
MapArgs weighted_rows(const GemmArgs& args) {
  return {.functor = fn::Elementwise::kIndex<fn::Mul>,
          .arity = 2,
          .compute = args.out.dtype,
          .rank = 3,
          .sizes = {args.n, args.k, args.batch},
          .out = {},
          .out_strides = {},
          .inputs = {{args.a.elements, {}, {0, args.a.column_stride, args.a.batch_stride}},
                     {args.b.elements, {}, {1, args.b.row_stride, args.b.batch_stride}}}};
}

}  // namespace

// A triangle is cut into low bands, since each wastes the half of its first square.
void multiply_into(const PackedProduct<double>& product, Part part) {
  const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
  if (m == 0 || n == 0 || k == 0) return;
  const bool is_triangle = part == Part::kUpperTriangle;
  const int64_t height = even_step(m, is_triangle ? std::clamp<int64_t>(n / 8, 24, 264) : 264, 6);
  const int64_t width = even_step(n, 384, 32);
  const int64_t across = ceil_div(n, width);
  parallel_each(ceil_div(m, height) * across, height * width * k / 8, [&](int64_t tile) {
    const int64_t row = tile / across * height;
    const int64_t column = larger(tile % across * width, is_triangle ? row : 0);
    PackedProduct<double> piece = product;
    piece.out += row * product.out_row_stride + column;
    piece.a = part_of(product.a, 0, row, 0);
    piece.b = part_of(product.b, 0, 0, column);
    piece.m = smaller(height, m - row);
    piece.n = smaller(n, (tile % across + 1) * width) - column;
    if (piece.n > 0) multiply(Method::kPacked, piece);
  });
}

std::atomic<bool>& uses_bfloat16_dots() {
#ifdef LACUNA_WIDE_ISAS
  static std::atomic<bool> uses =
      active_isa() == Isa::kAvx512 && __builtin_cpu_supports("avx512bf16");
#else
  static std::atomic<bool> uses = false;
#endif
  return uses;
}

void CpuBackend::gemm(const GemmArgs& args) {
  const GemmArgs product = oriented(args);
  if (product.m == 1 && product.n >= kSmallestPackedSide && product.b.column_stride == 1 &&
      !is_half_type(args.a.elements.dtype)) {
    try_reduce_terms({Fold::kSum, args.out, {}, args.batch, args.k, product.n},
                     weighted_rows(product));
    return;
  }
  const Tiling tiling = choose_tiling(product);
  const int64_t parts = ceil_div(args.k, tiling.k);
  visit_compute_dtype(compute_dtype(args.out.dtype), [&]<class T>(T) {
    if (parts == 1) return multiply_tiles<T>(product, tiling, 1, args.out);

    const int64_t size = args.m * args.n;
    const bool rounds = is_half_type(args.out.dtype);
    const Scratch<T> partial(args.batch * (parts + rounds) * size);
    const Output sums = rounds ? Output::of(&partial[args.batch * parts * size]) : args.out;
    multiply_tiles<T>(product, tiling, parts, Output::of(partial.data()));
    reduce({Fold::kSum, sums, Output::of(partial.data()), args.batch, parts, size});
    if (rounds) convert_run(args.out, sums, args.batch * size);
  });
}

}  // namespace lacuna::cpu
