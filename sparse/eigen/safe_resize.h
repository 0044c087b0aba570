#pragma once

// When a vector of Eigen 5 fails to resize, it keeps a pointer to the memory that it has just
// freed, and later frees it again. These specialisations leave it empty instead. They must be
// declared before Eigen's solvers.

#include <exception>
#include <new>
#include <utility>

#include <Eigen/Core>

namespace Eigen::internal {

/// Not a std::bad_alloc, because SparseLU catches that and carries on with less memory than it
/// needs.
struct VectorDoesNotFit : std::exception {};

#define LACUNA_SAFE_RESIZE(T)                                                                     \
  template <>                                                                                     \
  constexpr void DenseStorage_impl<T, Dynamic, Dynamic, 1, 0>::resize(Index size, Index /*rows*/, \
                                                                      Index /*columns*/) try {    \
    if (size == m_rows) return;                                                                   \
    conditional_aligned_delete_auto<T, true>(std::exchange(m_data, nullptr),                      \
                                             std::exchange(m_rows, 0));                           \
    m_data = conditional_aligned_new_auto<T, true>(size);                                         \
    m_rows = size;                                                                                \
  } catch (const std::bad_alloc&) {                                                               \
    throw VectorDoesNotFit();                                                                     \
  }

LACUNA_SAFE_RESIZE(double)
LACUNA_SAFE_RESIZE(int)
#undef LACUNA_SAFE_RESIZE

}  // namespace Eigen::internal
