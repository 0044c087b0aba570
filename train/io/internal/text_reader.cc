#include "lacuna/train/io/internal/text_reader.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/train/io/internal/file_bytes.h"

namespace lacuna::io {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int64_t kPieceBytes = int64_t{1} << 18;

}  // namespace

TextReader::TextReader(std::string_view op, std::string path, char comment)
    : op_(op),
      path_(std::move(path)),
      comment_(comment),
      text_(read_whole(op, path_)),
      at_(text_.data<char>()),
      end_(at_ + text_.numel()) {
  const std::string_view start(at_, end_);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    fail_here("the file is UTF-16; save it as ASCII or UTF-8");
  if (start.starts_with("\xFD"
                        "7zXZ") ||
      start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("PK\x03\x04"))
    fail_here("the file is compressed with xz, zstd or zip; unpack it first, or use gzip or bzip2");

  if (start.starts_with(kByteOrderMark)) at_ += kByteOrderMark.size();
}

std::string_view TextReader::word() {
  skip_blanks();
  const char* start = at_;
  while (!is_blank(*at_) && !is_line_end(*at_)) ++at_;
  return {start, at_};
}

std::vector<TextReader> TextReader::cut() const {
  std::vector<TextReader> pieces;
  do {
    TextReader piece = *this;
    if (!pieces.empty()) piece.at_ = pieces.back().end_;
    piece.end_ =
        std::find_if(piece.at_ + smaller(kPieceBytes, end_ - piece.at_), end_, is_line_end);
    pieces.push_back(std::move(piece));
  } while (pieces.back().end_ < end_);
  return pieces;
}

// The end of the file counts as its last line.
int64_t TextReader::line() const {
  const char* last = text_.data<char>() + text_.numel() - 1;
  int64_t number = 1;
  for (const char* c = text_.data<char>(); c < at_ && c < last; ++c)
    number += *c == '\n' || (*c == '\r' && c[1] != '\n');
  return number;
}

std::string TextReader::quote(std::string_view word) {
  constexpr size_t kLongest = 40;
  if (word.empty()) return "nothing";
  std::string shown(word.substr(0, kLongest));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (word.size() > kLongest ? "...\"" : "\"");
}

// Takes Fortran's exponents too, and reads a real that is too small for a double as zero.
double TextReader::unusual_real(std::string_view what, std::string_view kind, char ends) {
  const char* start = at_;
  std::string digits(word());
  digits.resize(std::min(digits.size(), digits.find_first_of(std::string{ends, comment_})));
  std::ranges::replace_if(digits, [](char c) { return c == 'D' || c == 'd'; }, 'e');

  double value = 0;
  const char* first = digits.data() + (digits.starts_with('+') && !digits.starts_with("+-"));
  const auto [end, error] =
      fast_float::from_chars(first, std::as_const(digits).data() + digits.size(), value);
  const std::string text = quote({start, at_});
  if (error == std::errc::invalid_argument || end != digits.data() + digits.size())
    fail_here("expected ", what, " (", kind, "), but found ", text);
  if (error != std::errc() && std::isinf(value))
    fail_here(what, ", ", text, ", does not fit in 64 bits");
  at_ = start + digits.size();
  return value;
}

int64_t TextReader::real_as_whole_number(std::string_view what, char ends) {
  const char* start = at_;
  const double value = unusual_real(what, "a whole number", ends);
  const std::string text = quote({start, at_});
  if (value != std::trunc(value))
    fail_here("expected ", what, " (a whole number), but found ", text);
  if (std::abs(value) >= 0x1p63) fail_here(what, ", ", text, ", does not fit in 64 bits");
  if (std::abs(value) >= 0x1p53)
    fail_here(what, ", ", text, ", is too large to be exact as a real; write only its digits");
  return static_cast<int64_t>(value);
}

}  // namespace lacuna::io
