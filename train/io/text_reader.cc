#include "lacuna/train/io/text_reader.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

namespace lacuna::io {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

std::string read_file(std::string_view op, const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  std::string text;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    const size_t size = text.size();
    text.resize(std::max<size_t>(2 * size, 1 << 16));
    text.resize(size + std::fread(&text[size], 1, text.size() - size, file.get()));
  }
  if (!file || std::ferror(file.get())) {
    fail(op, "cannot read ", path, ": ", std::generic_category().message(errno));
  }
  return text;
}

}  // namespace

TextReader::TextReader(std::string_view op, std::string path)
    : op_(op), path_(std::move(path)), text_(read_file(op, path_)) {
  if (text_.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
}

void TextReader::skip_blanks() {
  while (is_blank(text_[at_])) ++at_;
}

bool TextReader::next_line(std::optional<char> comment) {
  for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
    if (text_[at_] == comment) {
      while (at_ < text_.size() && !is_line_end(text_[at_])) ++at_;
    } else if (is_line_end(text_[at_])) {
      at_ += text_[at_] == '\r' && text_[at_ + 1] == '\n' ? 2 : 1;
      line_ += at_ < text_.size();
    } else {
      return true;
    }
  }
  return false;
}

std::string_view TextReader::word() {
  skip_blanks();
  const size_t start = at_;
  while (at_ < text_.size() && !is_blank(text_[at_]) && !is_line_end(text_[at_])) ++at_;
  return std::string_view(text_).substr(start, at_ - start);
}

std::string TextReader::quote(std::string_view word) {
  constexpr size_t kLongest = 40;
  if (word.empty()) return "nothing";
  std::string shown(word.substr(0, kLongest));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + (word.size() > kLongest ? "...\"" : "\"");
}

void TextReader::fail_number(std::string_view what, std::string_view text, bool whole,
                             bool out_of_range) const {
  if (out_of_range) fail_here(what, ", ", quote(text), ", does not fit in 64 bits");
  fail_here("expected ", what, whole ? " (a whole number)" : " (a number)", ", but found ",
            quote(text));
}

}  // namespace lacuna::io
