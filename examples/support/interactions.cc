#include "examples/support/interactions.h"

#include <stdexcept>

#include "examples/support/planted.h"

namespace examples {
namespace {

namespace lc = lacuna;

Interactions generate_interactions() {
  const lc::Tensor all = PlantedLinks{4000, 3000, 50, 30, 0.8}.draw();
  const lc::Tensor held_out = lc::rand(all.nnz()) < 0.2;
  const auto part = [&](const lc::Tensor& chosen) {
    const lc::Tensor entries = lc::nonzero(chosen).flatten();
    return lc::sparse_coo_tensor(all.indices().index_select(1, entries), lc::ones(entries.numel()),
                                 all.sizes());
  };
  return {part(~held_out), part(held_out)};
}

Interactions read_interactions(const std::string& folder) {
  const auto read_file = [&](const std::string& path) {
    const lc::Tensor matrix =
        lc::ones_like(lc::io::read_matrix_market(path).to_sparse(), lc::kFloat);
    if (matrix.nnz() == 0) throw std::runtime_error(path + " has no entries");
    return matrix.to(lc::default_device());
  };
  Interactions data = {read_file(folder + "/train.mtx"), read_file(folder + "/test.mtx")};
  if (data.train.sizes() != data.test.sizes()) {
    throw std::runtime_error("train.mtx and test.mtx in " + folder + " differ in shape");
  }
  return data;
}

}  // namespace

Interactions Interactions::load(const std::string& folder) {
  return folder.empty() ? generate_interactions() : read_interactions(folder);
}

}  // namespace examples
