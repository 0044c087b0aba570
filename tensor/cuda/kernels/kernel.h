#pragma once

// The list of the dense kernels, and those too small for a file of their own. team.h has the rules
// that they follow.

#include <variant>

#include "lacuna/tensor/cuda/dense_driver.h"
#include "lacuna/tensor/cuda/kernels/check.h"
#include "lacuna/tensor/cuda/kernels/map.h"
#include "lacuna/tensor/cuda/kernels/reduce.h"
#include "lacuna/tensor/cuda/kernels/rows.h"
#include "lacuna/tensor/cuda/kernels/rowwise.h"
#include "lacuna/tensor/cuda/kernels/settle.h"
#include "lacuna/tensor/cuda/kernels/top_k.h"
#include "lacuna/tensor/cuda/kernels/update.h"
#include "lacuna/tensor/kernels/index_kernels.h"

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

template <class Kernel>
struct OnEach {
  Kernel kernel;

  LACUNA_PORTABLE void operator()(int64_t i) const { run_on_range(kernel, i, i + 1); }
};

template <class... Indexing, class... Tests, class... Rules, class... Numbers, class... Reals,
          class... Words>
TypeList<OnEach<Indexing>..., Flag<Tests>...,                            //
         UpdatePack<Rules, float>..., UpdatePack<Rules, double>...,      //
         UpdatePack<fn::Accumulate, int64_t>, SettleRow<Reals>...,       //
         Map<Numbers, false>..., Map<Numbers, true>...,                  //
         Reduce<Numbers, false>..., Reduce<Numbers, true>...,            //
         SelectBest<Numbers>..., Uniform<Numbers>...,                    //
         Rowwise<Reals, false>..., Rowwise<Reals, true>...,              //
         MoveRows<Words>..., Join<Words>...,                             //
         Transpose<uint16_t>, Transpose<uint32_t>, Transpose<uint64_t>,  //
         IntegerProduct, Check, InheritError>
list_dense_kernels(std::variant<Indexing...>*, std::variant<Tests...>*, std::variant<Rules...>*,
                   TypeList<Numbers...>, TypeList<Reals...>, TypeList<Words...>);

using DenseKernels = decltype(list_dense_kernels(
    std::declval<IndexKernel*>(), std::declval<IndexTest*>(), std::declval<UpdateRule*>(),
    TypeList<float, double, int64_t>(), TypeList<float, double>(),
    TypeList<uint8_t, uint32_t, WideWord>()));

/// Queues a kernel on the current stream, with enough blocks for `threads`.
template <class Body>
void launch(int64_t threads, const Body& body) {
  if (threads > 0)
    dense_call().launch({DenseKernels::kIndex<Body>, &body, threads}, current_native_stream());
}

}  // namespace lacuna::cuda
