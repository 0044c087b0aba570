#pragma once

#include <algorithm>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <fast_float/fast_float.h>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::io {

/// A place in a text file, from which it reads word by word and line by line, however the lines
/// end. Its errors give the file and the line. Copies share the text.
class TextReader {
 public:
  TextReader(std::string_view op, std::string path, char comment);

  /// Moves to the next line that is neither blank nor, unless they are wanted, a comment; false at
  /// the end. The current line must have been read to its end.
  bool next_line(bool wants_comments = false) {
    for (skip_blanks(); at_ < end_; skip_blanks()) {
      if (*at_ == comment_ && !wants_comments) {
        at_ = std::find_if(at_, end_, is_line_end);
      } else if (is_line_end(*at_)) {
        ++at_;
      } else {
        return true;
      }
    }
    return false;
  }

  /// Whether nothing but a comment is left of this line.
  bool at_line_end() {
    skip_blanks();
    return is_line_end(*at_) || *at_ == comment_;
  }

  /// Moves past some text, if it comes next.
  bool accept(std::string_view text) {
    skip_blanks();
    const bool is_next = std::string_view(at_, end_).starts_with(text);
    if (is_next) at_ += text.size();
    return is_next;
  }

  /// The next word of this line; empty at its end.
  std::string_view word();

  /// The next number, which ends its word or is followed by `ends`. An error that names `what` if
  /// there is anything else. A whole number may be written as a real, such as 3.0.
  template <class T>
  T number(std::string_view what, char ends = ' ') {
    skip_blanks();
    T value{};
    const auto [end, error] =
        fast_float::from_chars(at_ + (at_[0] == '+' && at_[1] != '-'), end_, value);
    if (error != std::errc() || !(*end == ends || is_blank(*end) || is_line_end(*end)))
        [[unlikely]] {
      if constexpr (std::is_integral_v<T>) {
        return real_as_whole_number(what, ends);
      } else {
        return unusual_real(what, "a number", ends);
      }
    }
    at_ = end;
    return value;
  }

  /// Moves past a character, if it comes next with no blank before it.
  bool accept_adjacent(char c) {
    const bool is_next = *at_ == c;
    at_ += is_next;
    return is_next;
  }

  /// Whether the next word has a character, before any comment.
  bool next_word_has(char c) {
    skip_blanks();
    const char* at = at_;
    while (*at != c && *at != comment_ && !is_blank(*at) && !is_line_end(*at)) ++at;
    return *at == c;
  }

  size_t bytes_left() const { return end_ - at_; }

  void skip_to_end() { at_ = end_; }

  /// The number of the current line, from 1. It counts them anew.
  int64_t line() const;

  /// The result of `read` on each of some runs of whole lines, into which the rest is cut to be
  /// read in parallel. Of several errors, it throws the first in the file.
  template <class Read>
  auto read_in_pieces(const Read& read) const {
    const std::vector<TextReader> pieces = cut();
    std::vector<decltype(read(std::declval<TextReader&>()))> results(pieces.size());
    std::vector<std::exception_ptr> errors(pieces.size());
    cpu::parallel_each(std::ssize(pieces), cpu::kChunkWork, [&](int64_t i) {
      try {
        TextReader piece = pieces[i];
        results[i] = read(piece);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    return results;
  }

  template <class... Parts>
  [[noreturn]] void fail_here(const Parts&... parts) const {
    fail(op_, path_, ':', line(), ": ", parts...);
  }

  /// A word of the file, made fit for a message.
  static std::string quote(std::string_view word);

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

  void skip_blanks() {
    while (at_ < end_ && is_blank(*at_)) ++at_;
  }

  double unusual_real(std::string_view what, std::string_view kind, char ends);
  int64_t real_as_whole_number(std::string_view what, char ends);
  std::vector<TextReader> cut() const;

  std::string_view op_;
  std::string path_;
  char comment_;
  DenseTensor
      text_;  // with a line's end after it, so that the text and every piece are followed by one
  const char* at_;
  const char* end_;
};

}  // namespace lacuna::io
