// libFuzzer's way into the parser that LACUNA_FUZZ names.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;

void require(bool holds) {
  if (!holds) std::abort();
}

// The path of a file in memory that holds these bytes.
std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 &&
          pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(file);
}

// Reading every element shows the sanitizers any that is out of place.
void check(const lc::Tensor& x) {
  if (!x.is_sparse())
    return require(x.numel() == 0 || x.isnan().sum().item<int64_t>() <= x.numel());
  const lc::Tensor rebuilt = lc::sparse_coo_tensor(x.indices(), x.values(), x.sizes());
  require(rebuilt.nnz() == x.nnz() &&
          (x.layout() == lc::kSparseCsc || equal(rebuilt.indices(), x.indices())));
}

// A parser may refuse its input with an Error, but what it accepts must be sound.
template <class Parse, class Check>
void parse_and_check(const Parse& parse, const Check& check_result) {
  std::optional<decltype(parse())> result;
  try {
    result = parse();
  } catch (const lc::Error&) {
    return;
  }
  check_result(*result);
}

void matrix_market(std::string_view text) {
  parse_and_check([&] { return lc::io::read_matrix_market(file_of(text)); }, check);
}

void libsvm(std::string_view text) {
  parse_and_check(
      [&] { return lc::io::read_libsvm(file_of(text), {.zero_based = text.size() % 2 == 0}); },
      [](const lc::io::LibsvmData& data) {
        check(data.features);
        require(data.labels.numel() == data.features.size(0));
      });
}

// An input that starts with a brace has its header on the first line, and gets that line's length
// put before it. Else hardly any change to a header would be read.
void safetensors(std::string_view bytes) {
  std::string file(bytes);
  if (const uint64_t length = file.find('\n') + 1; file.starts_with('{'))
    file.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  parse_and_check([&] { return lc::io::load(file_of(file)); },
                  [](const lc::StateDict& tensors) {
                    for (const auto& [name, x] : tensors) check(x);
                  });
}

void device(std::string_view name) {
  parse_and_check([&] { return lc::Device(name); },
                  [&](lc::Device found) {
                    require(name.starts_with(found.str()) && lc::Device(found.str()) == found);
                  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto parser = std::map<std::string, void (*)(std::string_view)>{
      {"matrix_market", matrix_market},
      {"libsvm", libsvm},
      {"safetensors", safetensors},
      {"device", device}}.at(std::getenv("LACUNA_FUZZ"));
  parser({reinterpret_cast<const char*>(data), size});
  return 0;
}
