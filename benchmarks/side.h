#pragma once

// What the workloads write differently for Lacuna and for its peer, libtorch. Each side is at its
// best.

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#ifdef LACUNA_PEER
#include <torch/torch.h>
namespace fw = torch;
#else
#include "lacuna/lacuna.h"
namespace fw = lacuna;
#endif

namespace bench {

using fw::Tensor;
using Optimizer = std::shared_ptr<fw::optim::Optimizer>;

/// Which of the peer's ways to write a graph product. Lacuna has only the plain one.
enum class Form : uint8_t { kPlain, kExpert };

void use_threads(int count);
void finish_work(fw::Device device);

Optimizer sgd(const std::vector<Tensor>& parameters, double rate);
Optimizer adagrad(const std::vector<Tensor>& parameters, double rate);
Optimizer adam(const std::vector<Tensor>& parameters, double rate);

/// These are for tables with sparse gradients. AdamW is exact: every row moves in every step.
Optimizer row_wise_adagrad(const std::vector<Tensor>& tables, double rate);
Optimizer adamw(const std::vector<Tensor>& tables, double rate);
Optimizer lazy_adam(const std::vector<Tensor>& tables, double rate);

/// These give the table a sparse gradient.
Tensor look_up(const Tensor& table, const Tensor& ids);
Tensor sum_bags(const Tensor& table, const Tensor& ids, const Tensor& offsets);

/// Looks up a vector of ids in each table, and puts the results side by side.
std::function<Tensor(const std::vector<Tensor>& ids)> side_by_side(
    const std::vector<Tensor>& tables);

/// A square CSR matrix, from entries in any order.
Tensor build_csr(const Tensor& indices, const Tensor& values, int64_t size);

using Product = std::function<Tensor(const Tensor&)>;

/// The product of a batch of sparse features with a table, which gets a sparse gradient.
Product features_times(const Tensor& offsets, const Tensor& columns, const Tensor& values,
                       int64_t width);

/// The product of a CSR matrix with a dense one. With `learned` the matrix gets a gradient too.
Product graph_times(const Tensor& graph, bool learned, Form form);

/// A weight with many zeros, in the layout in which this side trains it through `linear`.
Tensor pruned_weight(const Tensor& dense);

/// Orders, factors and solves a CSR system, by Cholesky or by LU.
Tensor solve(const Tensor& a, const Tensor& b, bool positive_definite);

/// For each row of a CSR matrix, the maximum of the rows of a table that it names.
Product bag_maximum(const Tensor& graph);

/// softmax(q kᵀ at the graph's entries) v.
std::function<Tensor(const Tensor& q, const Tensor& k, const Tensor& v)> attention_on(
    const Tensor& graph);

/// A Bool mask of a matrix's entries, in the layout that this side's attention takes.
Tensor attention_mask(const Tensor& csr);

/// Computes a loss with products in a half type, or plainly for kFloat.
Tensor with_autocast(fw::Device device, fw::ScalarType dtype, const std::function<Tensor()>& loss);

/// The mean cross entropy.
Tensor class_loss(const Tensor& logits, const Tensor& labels);

/// Draws the neighbourhood of some seeds, and returns its nodes. libtorch cannot.
std::function<Tensor(const Tensor& seeds)> sampler_on(const Tensor& graph,
                                                      const std::vector<int64_t>& fanouts);

/// A checkpoint of one tensor, which is on the disk once this returns.
void save(const Tensor& x, const std::string& path);
Tensor load(const std::string& path);

/// A COO matrix, sorted and without repeats.
Tensor canonical(const Tensor& x);

}  // namespace bench
