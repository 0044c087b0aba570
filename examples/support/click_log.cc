#include "examples/support/click_log.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace examples {
namespace {

namespace lc = lacuna;

struct Impression {
  float label = 0;
  std::array<float, Impressions::kNumbers> numbers = {};
  std::array<int64_t, Impressions::kIds> ids = {};  // 0 where there is none
};
using UseImpression = std::function<void(const Impression&)>;

// Parses a whole field, which may be empty.
template <class Number, class... Base>
bool parse(std::string_view field, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(field.begin(), field.end(), number, base...);
  return field.empty() || (error == std::errc() && end == field.end());
}

Impression parse_line(std::string_view line) {
  constexpr int64_t kFields = 1 + Impressions::kNumbers + Impressions::kIds;
  if (const int64_t fields = 1 + std::ranges::count(line, '\t'); fields != kFields)
    throw std::runtime_error(
        lc::to_text("expected ", kFields, " fields separated by tabs, but found ", fields));
  int column = 0;
  const auto next_field = [&] {
    const std::string_view field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
    ++column;
    return field;
  };
  const auto expect = [&](bool is_well, std::string_view what) {
    if (!is_well) throw std::runtime_error(lc::to_text("field ", column, " is not ", what));
  };

  Impression parsed;
  const std::string_view label = next_field();
  expect(!label.empty() && parse(label, parsed.label) && (parsed.label == 0 || parsed.label == 1),
         "a label of 0 or 1");
  for (float& number : parsed.numbers) {
    expect(parse(next_field(), number) && std::isfinite(number), "a number");
    number = std::copysign(std::log1p(std::abs(number)), number);
  }
  for (int64_t& bucket : parsed.ids) {
    const std::string_view field = next_field();
    uint64_t id = 0;
    expect(parse(field, id, 16), "a hexadecimal id of at most 16 digits");
    if (!field.empty()) bucket = 1 + static_cast<int64_t>(id % (ClickLog::kBuckets - 1));
  }
  return parsed;
}

void read_log(const std::string& path, const UseImpression& use) {
  std::ifstream file(path);
  std::string text;
  for (int64_t number = 1; std::getline(file, text); ++number) {
    std::string_view line = text;
    if (number == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.find_first_not_of(' ') == std::string_view::npos) continue;
    Impression parsed;
    try {
      parsed = parse_line(line);
    } catch (const std::runtime_error& problem) {
      throw std::runtime_error(
          lc::to_text(path, ", line ", number, ": ", problem.what(),
                      number > 1 ? "" : "; the file must be uncompressed, and have no header"));
    }
    use(parsed);
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
}

// Whether there is a click depends on two of the numbers, on the ids, and on whether the first two
// ids suit each other. The features have from 3 to about 30,000 ids, of which a few are common.
void generate_log(const UseImpression& use) {
  constexpr int kImpressions = 100'000;
  std::mt19937_64 engine;  // NOLINT(*-msc51-cpp,*-msc32-c,*-random-generator-seed): one fixed log
  const auto uniform = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  for (int i = 0; i < kImpressions; ++i) {
    Impression made;
    for (float& number : made.numbers) number = static_cast<float>(2 * uniform());
    double logit = made.numbers[0] - made.numbers[1] - 1;
    for (int64_t k = 0; k < Impressions::kIds; ++k) {
      made.ids[k] = static_cast<int64_t>(std::pow(3 * std::pow(1.45, k), uniform()));
      logit += 0.5 * std::sin(static_cast<double>(made.ids[k] * (37 + k)));
    }
    logit += (made.ids[0] + made.ids[1]) % 2 == 0 ? 1 : -1;
    made.label = uniform() * (1 + std::exp(-logit)) < 1;
    use(made);
  }
}

}  // namespace

Impressions Impressions::share(int64_t part, int64_t parts) const {
  const auto own = [&](const lc::Tensor& x) { return x.slice(0, part, std::nullopt, parts); };
  return {own(labels), own(numbers), own(ids)};
}

void ClickLog::for_each_batch(Part part, int64_t size,
                              const std::function<void(const Impressions&)>& use) const {
  std::vector<float> labels;
  std::vector<float> numbers;
  std::vector<int64_t> ids;
  const auto hand_on = [&] {
    use({lc::tensor(labels), lc::tensor(numbers).view({-1, Impressions::kNumbers}),
         lc::tensor(ids).view({-1, Impressions::kIds})});
    labels.clear();
    numbers.clear();
    ids.clear();
  };
  int64_t count = 0;
  const auto collect = [&](const Impression& each) {
    if ((++count % 10 == 0) != (part == Part::kTest)) return;
    labels.push_back(each.label);
    numbers.append_range(each.numbers);
    ids.append_range(each.ids);
    if (std::ssize(labels) == size) hand_on();
  };
  path_.empty() ? generate_log(collect) : read_log(path_, collect);
  if (count < 10)
    throw std::runtime_error(lc::to_text(path_, " gave ", count,
                                         " lines; it needs at least 10, and ",
                                         "is read more than once, so it cannot be a pipe"));
  if (!labels.empty()) hand_on();
}

}  // namespace examples
