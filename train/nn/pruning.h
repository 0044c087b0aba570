#pragma once

/// \file
/// Pruning, and training with a pattern that changes.
///
/// The functions that take weights give each another pattern in place, with Tensor::set_data(). All
/// handles see the change, and an optimizer keeps its state for the entries that remain. If one of
/// them throws, no weight has changed. They choose entries on the host, so on a GPU they wait for
/// it.

#include <array>
#include <functional>
#include <vector>

#include "lacuna/train/nn/module.h"

namespace lacuna::pruning {

/// Which entries pruning keeps. It always prefers larger magnitudes, and of equal ones the first.
enum class Structure : uint8_t {
  kUnstructured,  ///< The largest of the whole matrix.
  kRows,          ///< The same number in each row, so that no output loses all its inputs.
  kBlocks,        ///< Whole aligned blocks, by their mean square. These multiply fastest.
  kNOfM,          ///< N of every M adjacent entries of a row, where N is `density` × `m`, rounded.
};

/// How to prune a matrix.
struct Options {
  /// The fraction of the matrix's elements to keep, from 0 to 1.
  double density;
  /// Which entries are kept.
  Structure structure = Structure::kUnstructured;
  /// The height and width of a block, for kBlocks. Blocks at the edges may be smaller.
  std::array<int64_t, 2> block = {16, 16};
  /// The M of kNOfM.
  int64_t m = 4;
};

/// Returns a sparse matrix of the entries of `weight` that are kept. A dense matrix gives CSR. A
/// sparse one keeps its layout, and gains no entries except zeros that complete a block.
Tensor pruned(const Tensor& weight, const Options& options);

/// Returns the weights of a module's nn::Linear and nn::MultiheadAttention layers, at any depth. It
/// leaves out one that is tied to another kind of layer, such as an embedding, which needs it
/// dense.
std::vector<Tensor> linear_weights(const nn::Module& module);

/// Replaces each weight by pruned() of it.
void sparsify(const std::vector<Tensor>& weights, const Options& options);
/// Does that to the linear_weights() of a module.
void sparsify(const nn::Module& module, const Options& options);

/// A density that falls quickly at first and then ever more slowly, as a cubic (Zhu and Gupta,
/// 2017).
struct GradualSchedule {
  /// Returns the density for a step.
  double operator()(int64_t step) const;

  /// The density from `end_step` on.
  double final_density;
  /// The last step that has `initial_density`.
  int64_t begin_step = 0;
  /// The first step that has `final_density`.
  int64_t end_step;
  /// The density up to `begin_step`.
  double initial_density = 1;
};

/// A step of SET (Mocanu et al., 2018). It drops the given fraction of each sparse weight's
/// entries, those of the least magnitude, and stores as many zeros at random places that were not
/// stored.
void set_step(const std::vector<Tensor>& weights, double fraction);

/// A step of RigL (Evci et al., 2020). It drops entries as set_step() does, and stores as many
/// zeros where the gradient of `loss()` would be largest if the weight were dense.
///
/// It calls `loss` once, and changes no `grad()`. Only uses of a weight in linear(), or on the
/// right of matmul(), count. The dense gradient is computed a few rows at a time, and is never held
/// whole.
void rigl_step(const std::vector<Tensor>& weights, double fraction,
               const std::function<Tensor()>& loss);

}  // namespace lacuna::pruning
