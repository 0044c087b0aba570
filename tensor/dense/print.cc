#include "lacuna/tensor/dense/print.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <vector>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/kernels/memory.h"

namespace lacuna::dense {
namespace {

constexpr int64_t kMostElementsShown = 1000;
constexpr int64_t kShownAtEachEnd = 3;
constexpr size_t kLineWidth = 100;

// One style for all elements: whole numbers bare, a wide range with exponents, else four decimals.
std::vector<std::string> format_numbers(const DenseTensor& host) {
  const Input elements = {host.data(), host.dtype()};
  bool whole = true;
  double largest = 0;
  double smallest = HUGE_VAL;
  for (int64_t i = 0; i < host.numel(); ++i) {
    const double magnitude = std::abs(elements.load<double>(i));
    if (!std::isfinite(magnitude) || magnitude == 0) continue;
    whole &= magnitude == std::floor(magnitude);
    largest = std::max(largest, magnitude);
    smallest = std::min(smallest, magnitude);
  }
  const bool wide = largest >= 1e8 || smallest < 1e-4;

  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << (wide ? std::scientific : std::fixed) << std::setprecision(whole && !wide ? 0 : 4)
       << std::showpoint << std::boolalpha;
  std::vector<std::string> numbers;
  for (int64_t i = 0; i < host.numel(); ++i) {
    text.str("");
    if (host.dtype() == kBool) {
      text << elements.load<bool>(i);
    } else if (!is_floating_point(host.dtype())) {
      text << elements.load<int64_t>(i);
    } else {
      const auto value = elements.load<double>(i);
      text << (std::isnan(value) ? std::abs(value) : value);
    }
    numbers.push_back(text.str());
  }
  return numbers;
}

class Formatter {
 public:
  explicit Formatter(const DenseTensor& x) : full_sizes_(x.sizes().dims()) {
    // A view that splits each long dimension into its two ends, so that only those are read.
    Dims sizes;
    Dims strides;
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      const bool cut = x.numel() > kMostElementsShown && x.size(dim) > 2 * kShownAtEachEnd;
      if (cut) {
        sizes.push_back(2);
        strides.push_back((x.size(dim) - kShownAtEachEnd) * x.stride(dim));
      }
      sizes.push_back(cut ? kShownAtEachEnd : x.size(dim));
      strides.push_back(x.stride(dim));
      shown_sizes_.push_back(cut ? 2 * kShownAtEachEnd : x.size(dim));
    }
    numbers_ = format_numbers(to_device(clone(x.as_strided(sizes, strides)), kCPU));
    for (const std::string& number : numbers_) width_ = std::max(width_, number.size());
  }

  std::string format(size_t dim, size_t indent) {
    const size_t inner_dims = shown_sizes_.size() - dim;
    if (inner_dims == 0) {
      const std::string& number = numbers_[next_++];
      return std::string(width_ - number.size(), ' ') + number;
    }
    const size_t per_line =
        inner_dims > 1 ? 1 : std::max<size_t>(1, (kLineWidth - indent % kLineWidth) / (width_ + 2));
    const std::string line_break =
        "," + std::string(std::max<size_t>(inner_dims - 1, 1), '\n') + std::string(indent + 1, ' ');

    std::string text = "[";
    size_t items = 0;
    const auto append = [&](const std::string& item) {
      if (items > 0) text += items % per_line == 0 ? line_break : ", ";
      text += item;
      ++items;
    };
    for (int64_t i = 0; i < shown_sizes_[dim]; ++i) {
      if (i == kShownAtEachEnd && shown_sizes_[dim] < full_sizes_[dim]) append("...");
      append(format(dim + 1, indent + 1));
    }
    return text + "]";
  }

 private:
  Dims full_sizes_;
  Dims shown_sizes_;
  std::vector<std::string> numbers_;
  size_t width_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::string format_elements(const DenseTensor& x, size_t indent) {
  if (x.device().is_meta()) return "...";
  if (x.numel() == 0) return "[]";
  return Formatter(x).format(0, indent);
}

}  // namespace lacuna::dense
