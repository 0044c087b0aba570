#include "lacuna/tensor/cuda/backend.h"

#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"

namespace lacuna::cuda {
namespace {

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

// Calls `visitor(Word{})` with the widest word that divides some addresses and sizes, of which
// `all` is the bitwise or.
template <class Visitor>
void visit_widest_word(uintptr_t all, const Visitor& visitor) {
  if (all % sizeof(WideWord) == 0) return visitor(WideWord{});
  all % sizeof(uint32_t) == 0 ? visitor(uint32_t{}) : visitor(uint8_t{});
}

uintptr_t address_of(Input array) { return reinterpret_cast<uintptr_t>(array.data); }

template <class Word>
bool try_transpose(const MapArgs& args) {
  const MapArgs::Operand& in = args.inputs[0];
  if (element_size(args.out.dtype) != sizeof(Word)) return false;
  const bool is_batched = args.rank == 3;
  const Transpose<Word> kernel = {args.out.as<Word>(), in.elements.as<Word>(),
                                  args.sizes[1],       args.sizes[0],
                                  in.strides[0],       is_batched ? in.strides[2] : 0};
  launch((is_batched ? args.sizes[2] : 1) * kernel.tiles() * kBlockThreads, kernel);
  return true;
}

// Whether a map copies transposed matrices, which fill a fair part of a tile, to contiguous ones.
bool transposes(const MapArgs& args) {
  constexpr int64_t kShortestSide = 16;
  const MapArgs::Operand& in = args.inputs[0];
  return args.functor == fn::Elementwise::kIndex<fn::Copy> && in.elements.data &&
         in.elements.dtype == args.out.dtype && !args.writes_trained && args.rank <= 3 &&
         smaller(args.sizes[0], args.sizes[1]) >= kShortestSide && in.strides[0] > 1 &&
         in.strides[1] == 1 && args.out_strides[0] == 1 && args.out_strides[1] == args.sizes[0] &&
         (args.rank == 2 || args.out_strides[2] == args.sizes[0] * args.sizes[1]);
}

}  // namespace

void CudaBackend::map(const MapArgs& args) {
  if (transposes(args) && (try_transpose<uint16_t>(args) || try_transpose<uint32_t>(args) ||
                           try_transpose<uint64_t>(args)))
    return;
  const int64_t packs = ceil_div(args.sizes[0], kPackSize);
  int64_t threads = packs;
  for (int d = 1; d < args.rank; ++d) threads *= args.sizes[d];
  const uint32_t* halt = args.writes_trained ? error_word() : nullptr;
  visit_compute_dtype(args.compute, [&]<class T>(T) {
    if (is_heavy(args.functor))
      return launch(threads, Map<T, true>{Terms<T, true>(args), packs, halt});
    launch(threads, Map<T, false>{Terms<T>(args), packs, halt});
  });
}

void CudaBackend::gemm(const GemmArgs& args) {
  if (!is_floating_point(args.out.dtype)) {
    return launch(args.batch * args.m * args.n, IntegerProduct{args});
  }
  // The transpose of a × b is bᵀ × aᵀ.
  const TransposedOperand a(args.a, args.batch, args.m, args.k);
  const TransposedOperand b(args.b, args.batch, args.k, args.n);
  dense_call().gemm(
      {args.out, b.matrix(), a.matrix(), args.a.elements.dtype, args.batch, args.n, args.m, args.k},
      current_native_stream());
}

void CudaBackend::move_rows(const MoveRowsArgs& args) {
  const int64_t bytes = args.width * element_size(args.in.dtype);
  const int64_t stride = args.in_stride * element_size(args.in.dtype);
  visit_widest_word(address_of(args.in) | address_of(args.out) | bytes | stride,
                    [&]<class Word>(Word) {
                      MoveRows<Word> kernel = {args};
                      kernel.args.width = bytes / sizeof(Word);
                      kernel.args.in_stride = stride / sizeof(Word);
                      launch(args.planes * args.count * kernel.args.width, kernel);
                    });
}

bool CudaBackend::try_join(const JoinArgs& args) {
  const int64_t size = element_size(args.out.dtype);
  uintptr_t all = address_of(args.out);
  int64_t row_bytes = 0;
  for (const auto& [elements, width] : args.parts) {
    all |= address_of(elements) | width * size;
    row_bytes += width * size;
  }
  visit_widest_word(all, [&]<class Word>(Word) {
    constexpr int64_t kWordBytes = sizeof(Word);
    Join<Word> kernel = {args.out.as<Word>(), row_bytes / kWordBytes};
    for (const JoinArgs::Part& part : args.parts) {
      const int64_t words = kernel.starts[kernel.count] + part.width * size / kWordBytes;
      kernel.parts[kernel.count] = part.elements.as<Word>();
      kernel.starts[++kernel.count] = words;
      if (kernel.count < Join<Word>::kMostParts && &part != &args.parts.back()) continue;
      launch(args.rows * words, kernel);
      kernel.out += words;
      kernel.count = 0;
    }
  });
  return true;
}

void CudaBackend::uniform(const UniformArgs& args) {
  visit_compute_dtype(args.out.dtype, [&]<class T>(T) {
    launch(ceil_div(args.count, Philox::kPerBlock<T>), Uniform<T>{args});
  });
}

void CudaBackend::update(const UpdateArgs& args) {
  UpdateArgs rows = args;
  if (args.listed == args.rows) {  // then all of it is one long row
    rows.width *= args.rows;
    rows.rows = rows.listed = 1;
    rows.listed_rows = {};
    rows.all_rows = false;
  }
  const int64_t packs = ceil_div(rows.width, kPackSize);
  visit_compute_dtype(args.parameter.dtype, [&]<class T>(T) {
    std::visit(
        [&]<class Rule>(const Rule& rule) {
          if constexpr (fn::kUpdatesIn<Rule, T>)
            launch((rows.all_rows ? rows.rows : rows.listed) * packs,
                   UpdatePack<Rule, T>{rule, Updater<T>(rows), packs});
        },
        args.rule);
  });
}

void CudaBackend::settle(const SettleArgs& args) {
  const TeamShape team = TeamShape::within_warp(ceil_div(args.width, kPackSize), 1);
  visit_floating_dtype(compute_dtype(args.parameter.dtype), [&]<class T>(T) {
    launch(args.listed * team.size(), SettleRow<T>{args, team});
  });
}

}  // namespace lacuna::cuda
