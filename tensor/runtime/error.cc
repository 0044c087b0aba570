#include "lacuna/tensor/runtime/error.h"

#include <locale>
#include <sstream>

namespace lacuna {

TextStream::TextStream() : stream_(new std::ostringstream) {
  stream_->imbue(std::locale::classic());
}
TextStream::~TextStream() { delete stream_; }

std::string TextStream::text() const { return stream_->str(); }
std::ostream& TextStream::stream() { return *stream_; }
void TextStream::add_text(std::string_view text) { *stream_ << text; }
void TextStream::add_real(double real) { *stream_ << real; }

}  // namespace lacuna
