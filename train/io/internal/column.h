#pragma once

#include <vector>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"

namespace lacuna::io {

/// Concatenates one column of the results of a file's chunks into a tensor on the CPU.
template <class Piece, class T, class Allocator>
Tensor joined(const std::vector<Piece>& pieces, std::vector<T, Allocator> Piece::* column) {
  std::vector<Tensor> parts;
  parts.reserve(pieces.size());
  for (const Piece& piece : pieces)
    parts.push_back(
        from_blob(const_cast<T*>((piece.*column).data()), std::ssize(piece.*column), kDTypeOf<T>));
  return cat(parts);
}

}  // namespace lacuna::io
