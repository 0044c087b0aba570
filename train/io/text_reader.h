#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "lacuna/tensor/error.h"

namespace lacuna::io {

/// Reads a text file word by word and line by line, however its lines end. Its errors give the file
/// and the line.
class TextReader {
 public:
  TextReader(std::string_view op, std::string path);

  /// Moves to the next line that is neither blank nor starts with `comment`; false at the end.
  /// The current line must have been read to its end.
  bool next_line(std::optional<char> comment);

  /// The next word of this line; empty at its end.
  std::string_view word();

  /// The next word as a number; an error that names `what` if it is anything else.
  template <class T>
  T number(std::string_view what) {
    const std::string_view text = word();
    const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
    T value{};
    const auto [end, error] =
        std::from_chars(text.data() + has_plus, text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      fail_number(what, text, std::is_integral_v<T>, error == std::errc::result_out_of_range);
    }
    return value;
  }

  size_t bytes_left() const { return text_.size() - at_; }

  template <class... Parts>
  [[noreturn]] void fail_here(const Parts&... parts) const {
    fail(op_, path_, ':', line_, ": ", parts...);
  }

  /// A word of the file, made fit for a message.
  static std::string quote(std::string_view word);

 private:
  [[noreturn]] void fail_number(std::string_view what, std::string_view text, bool whole,
                                bool out_of_range) const;
  void skip_blanks();

  std::string_view op_;
  std::string path_;
  std::string text_;
  size_t at_ = 0;
  int64_t line_ = 1;
};

}  // namespace lacuna::io
