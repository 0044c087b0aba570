#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/io/internal/file.h"
#include "lacuna/train/io/matrix_market.h"

namespace lacuna::io {
namespace {

constexpr std::string_view kWriter = "write_matrix_market";
constexpr size_t kBufferBytes = size_t{1} << 16;

template <class T>
void append(std::string& text, T number, char after) {
  std::array<char, 32> digits;
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr)
      .push_back(after);
}

template <class T>
void write_as(OutputFile& file, const Tensor& matrix) {
  std::string text = std::string("%%MatrixMarket matrix ") +
                     (matrix.is_sparse() ? "coordinate " : "array ") +
                     (std::integral<T> ? "integer" : "real") + " general\n";
  append(text, matrix.size(0), ' ');
  append(text, matrix.size(1), matrix.is_sparse() ? ' ' : '\n');
  if (matrix.is_sparse()) append(text, matrix.nnz(), '\n');

  const Tensor values =
      (matrix.is_sparse() ? matrix.values() : matrix.t()).to(kDTypeOf<T>).contiguous();
  const Tensor indices = matrix.is_sparse() ? matrix.indices() : Tensor();
  const int64_t* places = matrix.is_sparse() ? indices.data_ptr<int64_t>() : nullptr;
  const T* numbers = dense_of("write_matrix_market", values).data<T>();
  for (int64_t i = 0, count = values.numel(); i < count; ++i) {
    if (places) {
      append(text, places[i] + 1, ' ');
      append(text, places[count + i] + 1, ' ');
    }
    append(text, numbers[i], '\n');
    if (text.size() < kBufferBytes) continue;
    file.write(text);
    text.clear();
  }
  file.write(text);
}

}  // namespace

void write_matrix_market(const std::string& path, const Tensor& matrix) {
  Tensor host = Tensor(value_of(kWriter, matrix)).cpu();
  if (host.dim() == 1) host = host.unsqueeze(1);
  internal::check_dim(kWriter, "unless it is a vector, the tensor", host, 2);
  if (host.is_sparse()) host = host.to_sparse(2);
  OutputFile file(kWriter, path);
  host.is_floating_point() ? write_as<double>(file, host) : write_as<int64_t>(file, host);
  file.commit();
}

}  // namespace lacuna::io
