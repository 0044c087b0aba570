#include "examples/support/picture.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {
namespace {

constexpr int64_t kPanel = 320;
constexpr int64_t kMargin = 30;

void draw_cells(std::ostream& out, const lacuna::Tensor& values) {
  const lacuna::Tensor host = values.detach().cpu().to(lacuna::kDouble).contiguous();
  for (int64_t i = 0; i < host.numel(); ++i) {
    const double value = host.data_ptr<double>()[i];
    out << "<rect x='" << i % host.size(1) << "' y='" << i / host.size(1)
        << "' width='1' height='1' fill='hsl(" << (value < 0 ? 215 : 10) << ",75%,"
        << std::lround(100 - 60 * std::abs(value)) << "%)'/>\n";
  }
}

}  // namespace

void draw_fields(const std::string& path, const std::vector<Field>& fields) {
  double largest = 1e-300;
  for (const Field& field : fields)
    largest = std::max(largest, field.values.abs().max().item<double>());

  std::ofstream out(path);
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='"
      << std::ssize(fields) * (kPanel + kMargin) + kMargin << "' height='" << kPanel + 2 * kMargin
      << "' font-family='sans-serif' shape-rendering='crispEdges'>\n<rect width='100%' "
         "height='100%' fill='#eee'/>\n";
  int64_t left = kMargin;
  for (const auto& [title, values] : fields) {
    out << "<text x='" << left << "' y='" << kMargin - 8 << "'>" << title << "</text>\n<svg x='"
        << left << "' y='" << kMargin << "' width='" << kPanel << "' height='" << kPanel
        << "' viewBox='0 0 " << values.size(1) << ' ' << values.size(0) << "'>\n";
    draw_cells(out, values / largest);
    out << "</svg>\n";
    left += kPanel + kMargin;
  }
  if (!(out << "</svg>\n" << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace examples
