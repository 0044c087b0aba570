#include "lacuna/train/io/matrix_market.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/train/io/text_reader.h"

namespace lacuna::io {
namespace {

constexpr char kComment = '%';

enum class Format : uint8_t { kCoordinate, kArray };
enum class Field : uint8_t { kReal, kInteger, kPattern };
enum class Symmetry : uint8_t { kGeneral, kSymmetric, kSkew, kHermitian };

struct Header {
  Format format;
  Field field;
  Symmetry symmetry;
  int64_t rows;
  int64_t columns;
  int64_t entries;  // as the file lists them
};

bool same_letters(std::string_view word, std::string_view lower_case) {
  return std::ranges::equal(word, lower_case, {}, [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
}

// Which of the names the next word is.
template <class Choice>
Choice read_choice(TextReader& in, std::initializer_list<std::string_view> names) {
  const std::string_view word = in.word();
  std::string expected;
  for (const std::string_view& name : names) {
    if (same_letters(word, name)) return static_cast<Choice>(&name - names.begin());
    expected.append(expected.empty() ? "" : " or ").append(name);
  }
  in.fail_here("expected ", expected, " in the banner, but found ", TextReader::quote(word));
}

void finish_line(TextReader& in) {
  const std::string_view extra = in.word();
  if (!extra.empty())
    in.fail_here("expected the end of the line, but found ", TextReader::quote(extra));
}

int64_t read_count(TextReader& in, std::string_view what) {
  const auto count = in.number<int64_t>(what);
  if (count < 0) in.fail_here(what, " is negative: ", count);
  return count;
}

// Where a column of an array starts: symmetric storage holds only the lower triangle.
int64_t first_stored_row(Symmetry symmetry, int64_t column) {
  return symmetry == Symmetry::kGeneral ? 0 : column + (symmetry == Symmetry::kSkew);
}

Header read_header(TextReader& in) {
  in.next_line(/*comment=*/std::nullopt);
  if (const std::string_view banner = in.word(); !same_letters(banner, "%%matrixmarket")) {
    in.fail_here(
        "expected a text file in ASCII or UTF-8 that starts with %%MatrixMarket, but found ",
        TextReader::quote(banner));
  }
  read_choice<int>(in, {"matrix"});
  Header header{};
  header.format = read_choice<Format>(in, {"coordinate", "array"});
  header.field = header.format == Format::kArray
                     ? read_choice<Field>(in, {"real", "integer"})
                     : read_choice<Field>(in, {"real", "integer", "pattern"});
  header.symmetry =
      read_choice<Symmetry>(in, {"general", "symmetric", "skew-symmetric", "hermitian"});
  finish_line(in);

  in.next_line(kComment);
  header.rows = read_count(in, "the number of rows");
  header.columns = read_count(in, "the number of columns");
  if (__builtin_mul_overflow(header.rows, header.columns, &header.entries)) {
    in.fail_here("the matrix has more elements than 64 bits can count");
  }
  if (header.symmetry != Symmetry::kGeneral && header.rows != header.columns) {
    in.fail_here("a ", header.rows, " by ", header.columns, " matrix cannot be symmetric");
  }
  if (header.format == Format::kCoordinate) {
    header.entries = read_count(in, "the number of entries");
  } else if (header.symmetry != Symmetry::kGeneral) {
    const int64_t below_diagonal = (header.entries - header.rows) / 2;
    header.entries = below_diagonal + (header.symmetry == Symmetry::kSkew ? 0 : header.rows);
  }
  finish_line(in);
  // Each entry takes a line of its own, so nothing is allocated for a promise that cannot be kept.
  if (static_cast<size_t>(header.entries) > in.bytes_left() / 2) {
    in.fail_here("the file is too short for the ", header.entries,
                 " entries that this line promises");
  }
  return header;
}

template <class T>
class BodyReader {
 public:
  BodyReader(TextReader& in, const Header& header) : in_(in), header_(header) {}

  Tensor read() {
    Tensor matrix = header_.format == Format::kArray ? read_array() : read_coordinates();
    if (in_.next_line(kComment)) {
      in_.fail_here("there are more entries than the ", header_.entries,
                    " that the header promises");
    }
    return matrix;
  }

 private:
  void start_entry() {
    if (!in_.next_line(kComment)) {
      in_.fail_here("the file ends after ", entries_read_, " of its ", header_.entries, " entries");
    }
    ++entries_read_;
  }

  int64_t read_index(std::string_view what, int64_t size) {
    const auto index = in_.number<int64_t>(what);
    if (index < 1 || index > size)
      in_.fail_here(what, " must be from 1 to ", size, ", but is ", index);
    return index - 1;
  }

  // Calls `store` for the value that ends this line, and for its mirror image if it has one.
  template <class Store>
  void finish_entry(int64_t row, int64_t column, const Store& store) {
    const T value = header_.field == Field::kPattern ? T{1} : in_.number<T>("a value");
    finish_line(in_);
    store(row, column, value);
    if (header_.symmetry == Symmetry::kGeneral || row == column) return;
    store(column, row, header_.symmetry == Symmetry::kSkew ? -value : value);
  }

  Tensor read_array() {
    Tensor matrix = zeros({header_.rows, header_.columns}, dtype(kDTypeOf<T>).device(kCPU));
    T* elements = matrix.data_ptr<T>();
    for (int64_t column = 0; entries_read_ < header_.entries; ++column) {
      for (int64_t row = first_stored_row(header_.symmetry, column); row < header_.rows; ++row) {
        start_entry();
        finish_entry(row, column, [&](int64_t i, int64_t j, T value) {
          elements[i * header_.columns + j] = value;
        });
      }
    }
    return matrix;
  }

  Tensor read_coordinates() {
    std::vector<int64_t> places;
    std::vector<T> values;
    while (entries_read_ < header_.entries) {
      start_entry();
      const int64_t row = read_index("a row index", header_.rows);
      const int64_t column = read_index("a column index", header_.columns);
      finish_entry(row, column, [&](int64_t i, int64_t j, T value) {
        places.push_back(i);
        places.push_back(j);
        values.push_back(value);
      });
    }
    const int64_t count = std::ssize(values);
    return sparse_coo_tensor(from_blob(places.data(), {count, 2}, kLong).t(),
                             from_blob(values.data(), count, kDTypeOf<T>),
                             {header_.rows, header_.columns});
  }

  TextReader& in_;
  const Header& header_;
  int64_t entries_read_ = 0;
};

}  // namespace

Tensor read_matrix_market(const std::string& path) {
  TextReader in("read_matrix_market", path);
  const Header header = read_header(in);
  if (header.field == Field::kInteger) return BodyReader<int64_t>(in, header).read();
  return BodyReader<double>(in, header).read();
}

}  // namespace lacuna::io
