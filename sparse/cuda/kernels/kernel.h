#pragma once

// The list of the sparse kernels, which follow the rules of tensor/cuda/kernels/team.h.

#include <variant>

#include "lacuna/sparse/cuda/kernels/attention.h"
#include "lacuna/sparse/cuda/kernels/sddmm.h"
#include "lacuna/sparse/cuda/kernels/spmm.h"
#include "lacuna/sparse/cuda/kernels/update.h"

namespace lacuna::cuda {

// Sums of reals have SpMM kernels of their own, for each index type. A general one does the rest.
template <class... Rules, class... Numbers, class... Reals>
TypeList<FoldChunks<Reals, int32_t, true>..., FoldRows<Reals, int32_t, true>...,             //
         FoldChunks<Reals, int64_t, true>..., FoldRows<Reals, int64_t, true>...,             //
         FoldChunks<Numbers, int64_t, false>..., FoldRows<Numbers, int64_t, false>...,       //
         SumAndUpdate<Rules, float>..., SumAndUpdate<Rules, double>...,                      //
         SampleProducts<Numbers, int32_t>..., SampleProducts<Numbers, int64_t>...,           //
         Attend<Reals, AttentionPass::kForward>..., Attend<Reals, AttentionPass::kKeys>...,  //
         Attend<Reals, AttentionPass::kQueries>...,                                          //
         SampleSparseProducts<Numbers>...>
list_sparse_kernels(std::variant<Rules...>*, TypeList<Numbers...>, TypeList<Reals...>);

using SparseKernels = decltype(list_sparse_kernels(
    std::declval<UpdateRule*>(), TypeList<float, double, int64_t>(), TypeList<float, double>()));

}  // namespace lacuna::cuda
