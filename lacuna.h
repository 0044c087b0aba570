#pragma once

// All of Lacuna. Each header below is the reference for its part.

#if __cplusplus < 202002L
#error "Lacuna needs C++20: pass -std=c++20, or in Bazel --cxxopt=-std=c++20"
#endif

// IWYU pragma: begin_exports
#include "lacuna/autograd/function.h"
#include "lacuna/autograd/generator.h"
#include "lacuna/autograd/grad.h"
#include "lacuna/autograd/gradcheck.h"
#include "lacuna/autograd/ops/activations.h"
#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/convert.h"
#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/in_place.h"
#include "lacuna/autograd/ops/indexing.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/losses.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/ranking.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/ops/unary.h"
#include "lacuna/autograd/ops/views.h"
#include "lacuna/autograd/tensor.h"
#include "lacuna/tensor/cpu/isa.h"
#include "lacuna/tensor/cpu/threads.h"
#include "lacuna/tensor/cuda/devices.h"
#include "lacuna/tensor/device_guard.h"
#include "lacuna/tensor/event.h"
#include "lacuna/tensor/stream.h"
#include "lacuna/train/io/matrix_market.h"
#include "lacuna/train/optim/adagrad.h"
#include "lacuna/train/optim/adam.h"
#include "lacuna/train/optim/sgd.h"
// IWYU pragma: end_exports
