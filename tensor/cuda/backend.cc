#include "lacuna/tensor/cuda/backend.h"

#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"

namespace lacuna::cuda {
namespace {

bool is_flat(const MapArgs& args) {
  bool flat = args.rank == 2 && args.sizes[1] == 1 && args.out.dtype == args.compute;
  for (int k = 0; k < args.arity; ++k) {
    const Input elements = args.inputs[k].elements;
    flat &= !elements.data || elements.dtype == args.compute;
  }
  return flat;
}

// BLAS reads a row-major matrix as its transpose.
class TransposedOperand {
 public:
  TransposedOperand(const GemmArgs::Matrix& x, int64_t batch, int64_t rows, int64_t columns)
      : elements_(x.elements, (batch - 1) * x.batch_stride + (rows - 1) * x.row_stride +
                                  (columns - 1) * x.column_stride + 1) {
    const bool by_row = x.column_stride == 1 && x.row_stride >= columns;
    matrix_ = {elements_.data(), !by_row, by_row ? x.row_stride : x.column_stride, x.batch_stride};
  }

  const BlasProduct::Matrix& matrix() const { return matrix_; }

 private:
  Aligned elements_;
  BlasProduct::Matrix matrix_{};
};

template <class Word>
bool try_move_words(MoveRowsArgs args) {
  const int64_t bytes = args.width * element_size(args.in.dtype);
  const int64_t stride = args.in_stride * element_size(args.in.dtype);
  const uintptr_t all = reinterpret_cast<uintptr_t>(args.in.data) |
                        reinterpret_cast<uintptr_t>(args.out.data) | bytes | stride;
  if (all % sizeof(Word) != 0) return false;
  args.width = bytes / sizeof(Word);
  args.in_stride = stride / sizeof(Word);
  launch(args.planes * args.count * args.width, MoveRows<Word>{args});
  return true;
}

}  // namespace

void CudaBackend::map(const MapArgs& args) {
  int64_t count = 1;
  for (int d = 0; d < args.rank; ++d) count *= args.sizes[d];
  visit_compute_dtype(args.compute, [&]<class T>(T) {
    const int64_t threads = ceil_div(count, Map<T, true>::kPerThread);
    if (is_flat(args)) return launch(threads, Map<T, true>{args, count, threads});
    launch(threads, Map<T, false>{args, count, threads});
  });
}

void CudaBackend::gemm(const GemmArgs& args) {
  if (!is_floating_point(args.out.dtype)) {
    return launch(args.batch * args.m * args.n, IntegerProduct{args});
  }
  // The transpose of a × b is bᵀ × aᵀ.
  const TransposedOperand a(args.a, args.batch, args.m, args.k);
  const TransposedOperand b(args.b, args.batch, args.k, args.n);
  dense_driver().gemm({args.out, b.matrix(), a.matrix(), args.batch, args.n, args.m, args.k},
                      current_native_stream());
}

void CudaBackend::move_rows(const MoveRowsArgs& args) {
  if (!try_move_words<WideWord>(args) && !try_move_words<uint32_t>(args))
    try_move_words<uint8_t>(args);
}

void CudaBackend::uniform(const UniformArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    launch(ceil_div(args.count, Philox::kPerBlock<T>), Uniform<T>{args});
  });
}

void CudaBackend::update(const UpdateArgs& args) {
  const int64_t threads = (args.all_rows ? args.rows : args.listed) * args.width;
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) {
    std::visit(
        [&]<class Rule>(const Rule& rule) {
          if constexpr (fn::kUpdatesIn<Rule, T>)
            launch(threads, UpdateElement<Rule, T>{rule, args});
        },
        args.rule);
  });
}

}  // namespace lacuna::cuda
