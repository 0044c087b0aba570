#pragma once

#include <variant>

#include "lacuna/tensor/cuda/dense_driver.h"
#include "lacuna/tensor/cuda/kernels/map.h"
#include "lacuna/tensor/cuda/kernels/reduce.h"
#include "lacuna/tensor/cuda/kernels/rows.h"
#include "lacuna/tensor/kernels/index_kernels.h"

// A kernel's body is the work of one thread, as a functor of the thread's number. Threads do not
// communicate, and no two write to the same address, so the result is bitwise the same in any
// order: in parallel on a GPU, or one by one on a simulated device.

namespace lacuna::cuda {

/// Fills the elements of one block of the random stream.
template <class T>
struct Uniform {
  UniformArgs args;

  LACUNA_PORTABLE void operator()(int64_t number) const {
    const Philox::Block block = args.stream.block(number);
    for (int i = 0; i < Philox::kPerBlock<T>; ++i) {
      const int64_t at = number * Philox::kPerBlock<T> + i;
      if (at < args.count) args.out.as<T>()[at] = Philox::uniform<T>(block, i);
    }
  }
};

/// One element of a product of integers, which cuBLAS lacks.
struct IntegerProduct {
  GemmArgs args;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const GemmArgs::Matrix& a = args.a;
    const GemmArgs::Matrix& b = args.b;
    const int64_t batch = i / args.n / args.m;
    const int64_t* row =
        a.elements.as<int64_t>() + batch * a.batch_stride + i / args.n % args.m * a.row_stride;
    const int64_t* column =
        b.elements.as<int64_t>() + batch * b.batch_stride + i % args.n * b.column_stride;
    int64_t total = 0;
    for (int64_t k = 0; k < args.k; ++k)
      total += row[k * a.column_stride] * column[k * b.row_stride];
    args.out.as<int64_t>()[i] = total;
  }
};

template <class Test>
struct Flag {
  Test test;
  bool* flags;

  LACUNA_PORTABLE void operator()(int64_t i) const { flags[i] = test(i); }
};

template <class... Indexing, class... Tests, class... Rules>
std::variant<Indexing..., Flag<Tests>...,  //
             UpdateElement<Rules, float>..., UpdateElement<Rules, double>...,
             UpdateElement<fn::Accumulate, int64_t>,                      //
             Map<float, true>, Map<double, true>, Map<int64_t, true>,     //
             Map<float, false>, Map<double, false>, Map<int64_t, false>,  //
             FoldPieces<float>, FoldPieces<double>, FoldPieces<int64_t>,  //
             RankPieces<float>, RankPieces<double>, RankPieces<int64_t>,  //
             Uniform<float>, Uniform<double>, Uniform<int64_t>,           //
             MoveRows<uint8_t>, MoveRows<uint32_t>, MoveRows<WideWord>,   //
             Normalise<float>, Normalise<double>, IntegerProduct>
all_bodies(std::variant<Indexing...>*, std::variant<Tests...>*, std::variant<Rules...>*);

/// Any of the dense kernels.
struct Kernel {
  decltype(all_bodies(std::declval<IndexKernel*>(), std::declval<IndexTest*>(),
                      std::declval<UpdateRule*>())) body;
};

/// Queues `body(i)` for each i below `threads`, on the current stream.
template <class Body>
void launch(int64_t threads, const Body& body) {
  if (threads > 0) dense_driver().launch({body}, threads, current_native_stream());
}

}  // namespace lacuna::cuda
