#include "lacuna/tensor/dense/print.h"

#include <ostream>
#include <string_view>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna {

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (!tensor.defined()) return out << "tensor(undefined)";
  const auto print = [&](std::string_view lead, const DenseTensor& elements) {
    out << lead << dense::format_elements(elements, lead.size());
  };
  const DenseTensor& stored = value_of("print", tensor).stored();
  if (tensor.is_sparse()) {
    print("tensor(indices=", dense_of("print", tensor.indices()));
    out << ",\n";
    print("       values=", stored);
    out << ",\n       size=" << tensor.sizes() << ", layout=" << tensor.layout();
  } else {
    print("tensor(", stored);
    if (tensor.numel() == 0 || tensor.is_meta()) out << ", size=" << tensor.sizes();
  }
  if (tensor.dtype() != kFloat) out << ", dtype=" << tensor.dtype();
  if (!tensor.is_cpu()) out << ", device=" << tensor.device();
  if (!tensor.is_leaf()) {
    out << ", grad_fn=" << edge_of(tensor).node->name();
  } else if (tensor.requires_grad()) {
    out << ", requires_grad";
  }
  return out << ')';
}

}  // namespace lacuna
