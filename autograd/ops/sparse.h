#pragma once

/// \file
/// Functions that make sparse tensors.
///
/// A sparse tensor is always canonical: the constructors copy their arguments, check every index,
/// sort the entries and sum duplicates. They are differentiable in the values, and stored zeros
/// stay stored. Any dimensions of the values after the first become the tensor's trailing, dense
/// dimensions. The dtype and device default to those of the values.

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Makes a COO tensor from coordinates of shape [sparse dimensions, entries] and their values.
/// Entries may come in any order, and duplicates are summed.
Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Makes a CSR matrix from row offsets, column indices and values. Row r has the entries from
/// `crow_indices[r]` up to but not including `crow_indices[r + 1]`.
Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Makes a CSC matrix from column offsets, row indices and values. Column c has the entries from
/// `ccol_indices[c]` up to but not including `ccol_indices[c + 1]`.
Tensor sparse_csc_tensor(const Tensor& ccol_indices, const Tensor& row_indices,
                         const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Makes a matrix of dense blocks from the arguments of a BSR tensor: the offsets of the rows of
/// blocks, each block's column, and values of shape [blocks, height, width]. The result is an
/// ordinary CSR matrix that stores every element of those blocks. Products notice the blocks by
/// themselves.
Tensor sparse_bsr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, IntArrayRef sizes,
                         const TensorOptions& options = {});

/// Makes the n × n identity matrix, as COO.
Tensor sparse_eye(int64_t n, const TensorOptions& options = {});
/// Makes a square COO matrix with a dense vector on its diagonal. The vector's zeros are stored
/// too.
Tensor sparse_diag(const Tensor& diagonal);

/// Returns the position in `x.values()` of the entry at each column of `indices`, or -1 where
/// nothing is stored. Given the indices that `x` was made from, it maps each of them to the entry
/// that it was merged into.
Tensor find_entries(const Tensor& x, const Tensor& indices);

/// Makes the CSR matrix of ones, with `rows` rows, whose column i has its only entry in row
/// `index[i]`. Passing it to aggregate() reduces the rows of a tensor by that index: the messages
/// of an edge list by their receivers, or nodes by their graph.
Tensor incidence_matrix(const Tensor& index, int64_t rows, DType dtype = kFloat);

/// Drops the entries of a sparse tensor whose magnitude is at most `threshold`. An entry with dense
/// dimensions is dropped if all its elements are that small. Only the entries that are kept get a
/// gradient.
Tensor prune(const Tensor& x, double threshold = 0);

}  // namespace lacuna
