#include "examples/support/picture.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {
namespace {

constexpr int64_t kPanel = 320;
constexpr int64_t kMargin = 30;

void write_svg(const std::string& path, int64_t width, const std::string& body) {
  std::ofstream out(path);
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='"
      << kPanel + 2 * kMargin
      << "' font-family='sans-serif'>\n<rect width='100%' height='100%' fill='#eee'/>\n"
      << body << "</svg>\n";
  if (!out.flush()) throw std::runtime_error("cannot write " + path);
}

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

  std::ostringstream out;
  int64_t left = kMargin;
  for (const auto& [title, values] : fields) {
    out << "<text x='" << left << "' y='" << kMargin - 8 << "'>" << title << "</text>\n<svg x='"
        << left << "' y='" << kMargin << "' width='" << kPanel << "' height='" << kPanel
        << "' shape-rendering='crispEdges' viewBox='0 0 " << values.size(1) << ' ' << values.size(0)
        << "'>\n";
    draw_cells(out, values / largest);
    out << "</svg>\n";
    left += kPanel + kMargin;
  }
  write_svg(path, left, out.str());
}

void draw_curve(const std::string& path, const std::vector<double>& losses) {
  constexpr double kLeft = 3 * kMargin;
  constexpr double kWidth = 2 * kPanel;
  constexpr double kBottom = kMargin + kPanel;
  double highest = 1e-300;
  for (const double loss : losses)
    highest = std::isfinite(loss) ? std::max(highest, loss) : highest;

  std::ostringstream out;
  out << std::setprecision(4) << "<path d='M" << kLeft << ' ' << kMargin << 'V' << kBottom << 'h'
      << kWidth
      << "' fill='none' stroke='gray'/>\n<polyline fill='none' stroke='#c33' stroke-width='2' "
         "points='";
  for (size_t i = 0; i < losses.size(); ++i) {
    if (!std::isfinite(losses[i])) continue;
    out << kLeft + kWidth * static_cast<double>(i + 1) / static_cast<double>(losses.size()) << ','
        << kBottom - kPanel * losses[i] / highest << ' ';
  }
  out << "'/>\n";
  const auto label = [&](double x, double y, const auto&... parts) {
    ((out << "<text text-anchor='end' x='" << x << "' y='" << y << "'>") << ... << parts)
        << "</text>\n";
  };
  label(kLeft - 6, kMargin + 5, highest);
  label(kLeft - 6, kMargin + kPanel / 2.0, "loss");
  label(kLeft - 6, kBottom + 5, 0);
  label(kLeft + kWidth, kBottom + 20, "epoch ", losses.size());
  write_svg(path, 2 * kPanel + 4 * kMargin, out.str());
}

}  // namespace examples
