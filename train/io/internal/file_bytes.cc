#include "lacuna/train/io/internal/file_bytes.h"

#include <bzlib.h>
#include <zlib.h>

#include <new>
#include <optional>

#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/support/integers.h"
#include "lacuna/train/io/internal/file.h"

namespace lacuna::io {
namespace {

// Reads to the end, which `read(to, bytes)` shows by giving fewer bytes than were asked for.
template <class Read>
DenseTensor read_to_end(int64_t expected, const Read& read) {
  DenseTensor text = DenseTensor::empty(larger(expected + 1, 1 << 16), kByte, kCPU);
  int64_t size = read(text.data<char>(), text.numel());
  while (size == text.numel()) {
    const DenseTensor longer = text.new_empty(2 * size);
    dense::copy_into(dense::slice(longer, 0, 0, size), text);
    text = longer;
    size += read(text.data<char>() + size, size);
  }
  text.data<char>()[size] = '\n';
  return dense::slice(text, 0, 0, size);
}

struct Gzip : Scoped {
  static constexpr std::string_view kMagic = "\x1F\x8B";
  static constexpr int kGoing = Z_OK;
  static constexpr int kEnded = Z_STREAM_END;

  Gzip() {
    if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() { inflateEnd(&stream); }
  int step() { return inflate(&stream, Z_NO_FLUSH); }

  z_stream stream = {};
};

struct Bzip2 : Scoped {
  static constexpr std::string_view kMagic = "BZh";
  static constexpr int kGoing = BZ_OK;
  static constexpr int kEnded = BZ_STREAM_END;

  Bzip2() {
    if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2() { BZ2_bzDecompressEnd(&stream); }
  int step() { return BZ2_bzDecompress(&stream); }

  bz_stream stream = {};
};

// Parallel compressors write many streams one after another, and tapes pad the last with zeros.
template <class Codec>
DenseTensor unpack(std::string_view op, const std::string& path, std::string_view packed) {
  constexpr int64_t kLongestStep = 1 << 30;  // both libraries count in 32 bits
  std::optional<Codec> codec(std::in_place);
  // NOLINTNEXTLINE(readability-non-const-parameter): the codec writes to it
  return read_to_end(4 * std::ssize(packed), [&](char* to, int64_t bytes) {
    int64_t done = 0;
    while (codec && done < bytes) {
      auto& stream = codec->stream;
      const auto offered = stream.avail_in =
          static_cast<unsigned>(smaller(std::ssize(packed), kLongestStep));
      const auto room = stream.avail_out =
          static_cast<unsigned>(smaller(bytes - done, kLongestStep));
      stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(packed.data()));
      stream.next_out = reinterpret_cast<decltype(stream.next_out)>(to + done);
      const int status = codec->step();
      packed.remove_prefix(offered - stream.avail_in);
      done += room - stream.avail_out;
      if (status == Codec::kEnded) {
        packed.find_first_not_of('\0') == std::string_view::npos ? codec.reset()
                                                                 : void(codec.emplace());
      } else if (status != Codec::kGoing ||
                 (stream.avail_in == offered && stream.avail_out == room)) {
        fail(op, path, " is compressed, but is damaged or cut short");
      }
    }
    return done;
  });
}

}  // namespace

DenseTensor read_whole(std::string_view op, const std::string& path) {
  InputFile file(op, path);
  DenseTensor bytes =
      read_to_end(file.size(), [&](char* to, int64_t count) { return file.read(to, count); });
  const std::string_view contents(bytes.data<char>(), bytes.numel());
  if (contents.starts_with(Gzip::kMagic)) return unpack<Gzip>(op, path, contents);
  if (contents.starts_with(Bzip2::kMagic)) return unpack<Bzip2>(op, path, contents);
  return bytes;
}

}  // namespace lacuna::io
