#pragma once

/// \file
/// Includes all of Lacuna, except distributed training and the optional eigen.h, dlpack.h and
/// testing.h.

/// \mainpage
/// Lacuna is a C++23 library for automatic differentiation of dense and sparse tensors. Start with
/// lacuna::Tensor and the functions of namespace \ref lacuna, or browse by topic in the
/// [list of files](files.html).
///
/// \namespace lacuna
/// Tensors, their operations, and the devices that they run on.
/// \namespace lacuna::autograd
/// Backward passes, custom operations, Jacobians and gradient checks.
/// \namespace lacuna::cpu
/// The instruction set of the CPU kernels.
/// \namespace lacuna::cuda
/// The CUDA devices of this machine.
/// \namespace lacuna::data
/// Batches of examples and of graphs, and samples of large graphs.
/// \namespace lacuna::distributed
/// Training on several processes over MPI.
/// \namespace lacuna::indexing
/// The subscripts of Tensor::index().
/// \namespace lacuna::io
/// Checkpoints and file formats.
/// \namespace lacuna::metrics
/// Measures of how well a model classifies and ranks.
/// \namespace lacuna::nn
/// Modules and layers.
/// \namespace lacuna::nn::init
/// Initialisers of parameters.
/// \namespace lacuna::optim
/// Optimizers and learning rate schedules.

// CUDA 13.0's nvcc takes neither C++23 nor GCC 16, so the headers keep to C++20 for .cu files.
#ifndef __CUDACC__
#if __cplusplus < 202302L
#error "Lacuna needs C++23: pass -std=c++23, or in Bazel --cxxopt=-std=c++23"
#elif !defined(__clang__) && __GNUC__ < 16 && !defined(LACUNA_ALLOW_OLDER_GCC)
#error "Lacuna needs GCC 16 or later"
#endif
#endif

// IWYU pragma: begin_exports
#include "lacuna/autograd/autocast.h"
#include "lacuna/autograd/checkpoint.h"
#include "lacuna/autograd/function.h"
#include "lacuna/autograd/functional.h"
#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/grad_mode.h"
#include "lacuna/autograd/gradcheck.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/attention.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/convert.h"
#include "lacuna/autograd/ops/distances.h"
#include "lacuna/autograd/ops/division.h"
#include "lacuna/autograd/ops/einsum.h"
#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/in_place.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/autograd/ops/iterative.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/linalg.h"
#include "lacuna/autograd/ops/lobpcg.h"
#include "lacuna/autograd/ops/losses.h"
#include "lacuna/autograd/ops/margin_losses.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/matrix_parts.h"
#include "lacuna/autograd/ops/normalization.h"
#include "lacuna/autograd/ops/products.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/ranking.h"
#include "lacuna/autograd/ops/rearrange.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/ops/scans.h"
#include "lacuna/autograd/ops/sets.h"
#include "lacuna/autograd/ops/solve.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/ops/statistics.h"
#include "lacuna/autograd/ops/subscripts.h"
#include "lacuna/autograd/ops/trigonometry.h"
#include "lacuna/autograd/ops/unary.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/autograd/span.h"
#include "lacuna/autograd/sparse_jacobian.h"
#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/runtime/cuda_devices.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/runtime/event.h"
#include "lacuna/tensor/runtime/isa.h"
#include "lacuna/tensor/runtime/memory.h"
#include "lacuna/tensor/runtime/stream.h"
#include "lacuna/tensor/runtime/threads.h"
#include "lacuna/train/data/data_loader.h"
#include "lacuna/train/data/graph_batch.h"
#include "lacuna/train/data/negative_edges.h"
#include "lacuna/train/data/neighbor_sampler.h"
#include "lacuna/train/data/subgraph.h"
#include "lacuna/train/inspect/dot.h"
#include "lacuna/train/inspect/profiler.h"
#include "lacuna/train/io/checkpoint.h"
#include "lacuna/train/io/libsvm.h"
#include "lacuna/train/io/matrix_market.h"
#include "lacuna/train/io/safetensors.h"
#include "lacuna/train/metrics.h"
#include "lacuna/train/nn/attention.h"
#include "lacuna/train/nn/embedding_bag_collection.h"
#include "lacuna/train/nn/graph.h"
#include "lacuna/train/nn/hash_embedding.h"
#include "lacuna/train/nn/init.h"
#include "lacuna/train/nn/layers.h"
#include "lacuna/train/nn/module.h"
#include "lacuna/train/nn/module_list.h"
#include "lacuna/train/nn/pruning.h"
#include "lacuna/train/optim/clip.h"
#include "lacuna/train/optim/grad_scaler.h"
#include "lacuna/train/optim/lbfgs.h"
#include "lacuna/train/optim/methods.h"
#include "lacuna/train/optim/schedules.h"
// IWYU pragma: end_exports
