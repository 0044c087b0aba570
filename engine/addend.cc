#include "lacuna/engine/addend.h"

#include "lacuna/sparse/algebra/convert.h"
#include "lacuna/tensor/dense/map.h"

namespace lacuna::engine {

bool are_aligned(const Value& a, const Value& b) {
  if (!a.sparse() || !b.sparse()) return !a.sparse() && !b.sparse();
  return a.sparse()->sparsity().shares_entries_with(b.sparse()->sparsity());
}

Addend::Addend(const Value& total, const Value& term)
    : term_(are_aligned(total, term) ? dense::RowGradient{term.stored(), {}}
                                     : sparse::as_rows(*term.sparse())) {}

void Addend::add_into(const Value& total) const {
  const DenseTensor& stored = total.stored();
  if (term_.rows.defined()) {
    dense::update({fn::Accumulate(), stored}, term_);
  } else {
    dense::map_into<fn::Add>("add", stored, stored, term_.values);
  }
}

}  // namespace lacuna::engine
