#include "lacuna/train/io/matrix_market.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "lacuna/autograd/ops/arithmetic.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/io/internal/column.h"
#include "lacuna/train/io/internal/text_reader.h"

namespace lacuna::io {
namespace {

constexpr char kComment = '%';

enum class Format : uint8_t { kCoordinate, kArray };
enum class Field : uint8_t { kReal, kDouble, kInteger, kUnsigned, kPattern };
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

// SciPy ignores further words in the banner and after an entry, so files in use have them.
void skip_rest_of_line(TextReader& in) {
  while (!in.at_line_end()) in.word();
}

int64_t read_count(TextReader& in, std::string_view what) {
  const auto count = in.number<int64_t>(what);
  if (count < 0) in.fail_here(what, " is negative: ", count);
  return count;
}

Header read_header(TextReader& in) {
  in.next_line(/*wants_comments=*/true);
  if (const std::string_view banner = in.word();
      !same_letters(banner, "%%matrixmarket") && !same_letters(banner, "%matrixmarket")) {
    in.fail_here(
        "expected a text file in ASCII or UTF-8 that starts with %%MatrixMarket, but found ",
        TextReader::quote(banner));
  }
  read_choice<int>(in, {"matrix"});
  Header header{};
  header.format = read_choice<Format>(in, {"coordinate", "array"});
  header.field =
      header.format == Format::kArray
          ? read_choice<Field>(in, {"real", "double", "integer", "unsigned-integer"})
          : read_choice<Field>(in, {"real", "double", "integer", "unsigned-integer", "pattern"});
  header.symmetry =
      read_choice<Symmetry>(in, {"general", "symmetric", "skew-symmetric", "hermitian"});
  skip_rest_of_line(in);

  in.next_line();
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
  if (!in.at_line_end())
    in.fail_here("expected the end of the line, but found ", TextReader::quote(in.word()));
  // Each entry takes a line of its own, so nothing is allocated for a promise that cannot be kept.
  if (static_cast<size_t>(header.entries) > in.bytes_left() / 2) {
    in.fail_here("the file is too short for the ", header.entries,
                 " entries that this line promises");
  }
  return header;
}

// The entries of some lines, with the mirror images that symmetric coordinates stand for.
template <class T>
struct Entries {
  cpu::CachedVector<int64_t> places;  // rows and columns in turn
  cpu::CachedVector<T> values;
  int64_t lines = 0;
};

int64_t read_index(TextReader& in, std::string_view what, int64_t size) {
  const auto index = in.number<int64_t>(what);
  if (index < 1 || index > size)
    in.fail_here(what, " must be from 1 to ", size, ", but is ", index);
  return index - 1;
}

template <class T>
T mirrored(Symmetry symmetry, T value) {
  return symmetry == Symmetry::kSkew ? -value : value;
}

// Reads to the end, or until there are `most` lines.
template <class T>
Entries<T> read_entries(TextReader& in, const Header& header, int64_t most, size_t expected = 0) {
  const bool has_places = header.format == Format::kCoordinate;
  Entries<T> entries;
  entries.values.reserve(expected);
  entries.places.reserve(has_places ? 2 * expected : 0);
  for (; entries.lines < most && in.next_line(); ++entries.lines) {
    const int64_t row = has_places ? read_index(in, "a row index", header.rows) : 0;
    const int64_t column = has_places ? read_index(in, "a column index", header.columns) : 0;
    const T value = header.field == Field::kPattern ? T{1} : in.number<T>("a value");
    if (header.field == Field::kUnsigned && value < 0)
      in.fail_here("an unsigned value cannot be ", value);
    skip_rest_of_line(in);
    const auto add = [&](int64_t i, int64_t j, T number) {
      if (has_places) {
        entries.places.push_back(i);
        entries.places.push_back(j);
      }
      entries.values.push_back(number);
    };
    add(row, column, value);
    if (header.symmetry != Symmetry::kGeneral && row != column)
      add(column, row, mirrored(header.symmetry, value));
  }
  return entries;
}

// An array lists its values column by column.
template <class T>
Tensor fill_array(const Header& header, const Tensor& values) {
  if (header.symmetry == Symmetry::kGeneral)
    return values.view({header.columns, header.rows}).t().clone();
  Tensor matrix = values.new_zeros({header.rows, header.columns});
  T* elements = dense_of("read_matrix_market", matrix).data<T>();
  const T* next = values.data_ptr<T>();
  for (int64_t column = 0; column < header.columns; ++column) {
    for (int64_t row = column + (header.symmetry == Symmetry::kSkew); row < header.rows; ++row) {
      elements[column * header.rows + row] = mirrored(header.symmetry, *next);
      elements[row * header.rows + column] = *next++;
    }
  }
  return matrix;
}

template <class T>
Tensor read_body(TextReader& in, const Header& header) {
  const size_t line_bytes = in.bytes_left() / larger(header.entries, 1);
  std::vector pieces = in.read_in_pieces([&](TextReader& piece) {
    return read_entries<T>(piece, header, INT64_MAX, piece.bytes_left() / larger(line_bytes, 2));
  });
  int64_t lines = 0;
  for (const Entries<T>& piece : pieces) lines += piece.lines;
  if (lines != header.entries) {
    read_entries<T>(in, header, header.entries);  // to the line at which it goes wrong
    if (in.next_line())
      in.fail_here("there are more entries than the ", header.entries, " that the header promises");
    in.fail_here("the file ends after ", lines, " of its ", header.entries, " entries");
  }
  const Tensor values = joined(pieces, &Entries<T>::values);
  if (header.format == Format::kArray) return fill_array<T>(header, values);
  const Tensor places = joined(pieces, &Entries<T>::places);
  pieces.clear();
  return sparse_coo_tensor(places.view({values.numel(), 2}).t(), values,
                           {header.rows, header.columns});
}

}  // namespace

Tensor read_matrix_market(const std::string& path) {
  TextReader in("read_matrix_market", path, kComment);
  const Header header = read_header(in);
  return header.field == Field::kInteger || header.field == Field::kUnsigned
             ? read_body<int64_t>(in, header)
             : read_body<double>(in, header);
}

}  // namespace lacuna::io
