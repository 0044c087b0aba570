#include "lacuna/train/io/text_reader.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lacuna/tensor/ops/copy.h"
#include "lacuna/tensor/ops/views.h"
#include "lacuna/train/io/file.h"

namespace lacuna::io {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int64_t kPieceBytes = int64_t{1} << 18;

// A pipe's size is not known, so the buffer grows until a read leaves room in it.
DenseTensor read_all(InputFile file) {
  DenseTensor text = DenseTensor::empty(larger(file.size() + 1, 1 << 16), kByte, kCPU);
  int64_t size = file.read(text.data(), text.numel());
  while (size == text.numel()) {
    text = dense::cat("read", std::array{text, text}, 0);
    size += file.read(text.data() + size, size);
  }
  text.data<char>()[size] = '\n';
  return dense::slice(text, 0, 0, size);
}

}  // namespace

TextReader::TextReader(std::string_view op, std::string path, char comment)
    : op_(op),
      path_(std::move(path)),
      comment_(comment),
      text_(read_all(InputFile(op, path_))),
      at_(text_.data<char>()),
      end_(at_ + text_.numel()) {
  const std::string_view start(at_, end_);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    fail_here("the file is UTF-16; save it as ASCII or UTF-8");
  if (start.starts_with("\x1F\x8B") || start.starts_with("BZh") ||
      start.starts_with("\xFD"
                        "7zXZ"))
    fail_here("the file is compressed; unpack it first");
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

void TextReader::fail_number(std::string_view what, bool whole, bool out_of_range) {
  const std::string text = quote(word());
  if (out_of_range) fail_here(what, ", ", text, ", does not fit in 64 bits");
  fail_here("expected ", what, whole ? " (a whole number)" : " (a number)", ", but found ", text);
}

}  // namespace lacuna::io
