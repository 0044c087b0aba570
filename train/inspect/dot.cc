#include "lacuna/train/inspect/dot.h"

#include <sstream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lacuna/engine/variable_state.h"

namespace lacuna {
namespace {

std::string as_label_text(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (c == '"' || c == '\\') text += '\\';
    text += c == '&' ? "&amp;" : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return text;
}

void describe(std::ostream& out, const engine::OutputSpec& spec) {
  out << "\\n"
      << (spec.sparsity ? spec.sparsity->layout() : kStrided) << ' ' << spec.dtype << ' '
      << IntArrayRef(spec.sizes);
  if (spec.sparsity) out << ", " << spec.sparsity->nnz() << " entries";
  if (!spec.device.is_cpu()) out << ", " << spec.device;
}

}  // namespace

std::string to_dot(const Tensor& output, const nn::NamedTensors& names) {
  if (!output.requires_grad())
    fail("to_dot", "the tensor does not require a gradient, so it has no graph");
  std::unordered_map<const engine::Node*, std::string_view> labels;
  for (const auto& [name, tensor] : names) labels.emplace(edge_of(tensor).node.get(), name);

  std::ostringstream dot;
  dot.imbue(std::locale::classic());
  dot << "digraph {\n";
  std::vector<const engine::Node*> nodes = {edge_of(output).node.get()};
  std::unordered_map<const engine::Node*, size_t> numbers = {{nodes[0], 0}};
  for (size_t i = 0; i < nodes.size(); ++i) {
    const engine::Node& node = *nodes[i];
    dot << "  " << i << " [shape=" << (node.is_leaf() ? "ellipse" : "box") << ", label=\""
        << as_label_text(labels.contains(&node) ? labels[&node] : node.name());
    for (const engine::OutputSpec& spec : node.outputs()) describe(dot, spec);
    dot << "\"];\n";
    for (const engine::Edge& edge : node.edges()) {
      if (!edge) continue;
      const auto [number, is_new] = numbers.emplace(edge.node.get(), nodes.size());
      if (is_new) nodes.push_back(edge.node.get());
      dot << "  " << number->second << " -> " << i << ";\n";
    }
  }
  dot << "}\n";
  return dot.str();
}

}  // namespace lacuna
