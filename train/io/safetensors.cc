#include "lacuna/train/io/safetensors.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "lacuna/autograd/internal/sparse_structure.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/support/integers.h"
#include "lacuna/train/io/internal/checksum.h"
#include "lacuna/train/io/internal/file.h"
#include "lacuna/train/io/internal/safetensors_header.h"
#include "lacuna/train/io/internal/stored_type.h"

namespace lacuna::io {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

// Small enough to be hashed while it is still in the cache.
constexpr int64_t kBytesPerRead = int64_t{256} << 10;

class Reader {
 public:
  explicit Reader(const std::string& path) : op_("load: " + path), file_("load", path) {}

  StateDict read() {
    HeaderRecord metadata;
    std::vector<Entry> entries;
    for_each_record(op_, read_header(), [&](const std::string& name, HeaderRecord record) {
      if (name != kMetadata) return entries.push_back(entry_of(name, std::move(record)));
      metadata = std::move(record);
      if (metadata.version && metadata.version != "1" && metadata.version != kFormatVersion)
        refuse("its format version is neither 1 nor ", kFormatVersion,
               ", so it needs a later Lacuna");
    });
    if (metadata.version == kFormatVersion || metadata.checksums) read_checksums(metadata);
    std::ranges::sort(entries, {}, &Entry::bounds);
    check_cover(entries);

    StateDict tensors;
    for (const Entry& entry : entries) {
      if (!tensors.emplace(entry.name, read_tensor(entry)).second)
        refuse("two tensors are named ", entry.name);
    }
    if (!metadata.version) return tensors;
    for_each_record(op_, metadata.sparse.value_or(""),
                    [&](const std::string& name, const HeaderRecord& description) {
                      assemble(name, description, tensors);
                    });
    return tensors;
  }

 private:
  struct Entry {
    std::string name;
    const StoredType* type;
    std::vector<int64_t> sizes;
    std::vector<int64_t> bounds;
  };

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(op_, parts...);
  }

  std::string read_header() {
    int64_t length = 0;
    const bool has_length = file_.read(&length, sizeof length) == sizeof length;
    data_bytes_ = file_.size() - int64_t{sizeof length};
    if (!has_length || length < 2 || length > std::min(data_bytes_, kLargestHeader)) {
      refuse(
          "it is cut short, or is not a safetensors file: it has no room for the header that it "
          "promises");
    }
    data_bytes_ -= length;
    std::string text(length, ' ');
    file_.read(text.data(), length);
    return text;
  }

  Entry entry_of(const std::string& name, HeaderRecord record) const {
    if (!record.dtype || !record.shape || !record.data_offsets)
      refuse(name, " lacks a dtype, a shape or its data_offsets");
    const StoredType* type = StoredType::named(*record.dtype);
    if (!type) refuse(name, " has dtype ", *record.dtype, ", which Lacuna lacks");
    return {name, type, *std::move(record.shape), *std::move(record.data_offsets)};
  }

  // The checksum under the metadata's own name is that of the sparse tensors' descriptions.
  void read_checksums(const HeaderRecord& metadata) {
    if (!metadata.version || !metadata.sparse || !metadata.checksums)
      refuse(
          "its metadata are damaged: they lack the version, the sparse tensors or the checksums");
    auto& checksums = checksums_.emplace();
    for_each_record(op_, *metadata.checksums,
                    [&](const std::string& name, const HeaderRecord& record) {
                      checksums[name] = record.xxh3.value_or("");
                    });
    verify(kMetadata, Checksum().add(*metadata.sparse));
  }

  void verify(const std::string& name, const Checksum& found) const {
    if (!checksums_) return;
    if (const auto saved = checksums_->find(name);
        saved == checksums_->end() || saved->second != found.text()) {
      refuse(name,
             " does not match its checksum: the file is damaged, or another program changed it and "
             "kept Lacuna's metadata");
    }
  }

  // No tensor is allocated until the entries, in the file's order, are known to cover it exactly.
  void check_cover(const std::vector<Entry>& entries) const {
    int64_t offset = 0;
    for (const auto& [name, type, sizes, bounds] : entries) {
      if (bounds.size() != 2 || bounds[0] != offset)
        refuse("the data of ", name, " overlap another's, or follow a gap");
      if (bounds[1] > data_bytes_)
        refuse("it is cut short: the data of ", name, " end at byte ", bounds[1], " of ",
               data_bytes_);
      if (const int64_t bits = checked_numel(op_ + ": " + name, concat(sizes, type->bits));
          bits % 8 != 0 || bounds[1] - offset != bits / 8) {
        refuse(name, " has ", bounds[1] - offset, " bytes, which is not what shape ",
               IntArrayRef(sizes), " needs");
      }
      offset = bounds[1];
    }
    if (offset != data_bytes_)
      refuse("it has ", data_bytes_ - offset, " bytes after its last tensor");
  }

  Tensor read_tensor(const Entry& entry) {
    const int64_t bytes = entry.bounds[1] - entry.bounds[0];
    const Tensor raw =
        empty(bytes / element_size(entry.type->raw), device(kCPU).dtype(entry.type->raw));
    Checksum checksum;
    for (int64_t done = 0; done < bytes; done += kBytesPerRead) {
      char* next = dense_of(op_, raw).data<char>() + done;
      const int64_t count = smaller(kBytesPerRead, bytes - done);
      if (file_.read(next, count) != count) refuse("it shrank while it was being read");
      if (checksums_) checksum.add({next, next + count});
    }
    verify(entry.name, checksum);
    return Tensor(dense::reshape(dense_of(op_, entry.type->decode(op_ + ": " + entry.name, raw)),
                                 entry.sizes));
  }

  void assemble(const std::string& name, const HeaderRecord& description,
                StateDict& tensors) const {
    const auto indices = tensors.extract(name + kIndicesSuffix);
    const auto values = tensors.extract(name + kValuesSuffix);
    const auto* layout =
        std::find(kLayoutNames.begin() + 1, kLayoutNames.end(), description.layout);
    if (!indices || !values || !description.shape || layout == kLayoutNames.end() ||
        tensors.contains(name)) {
      refuse("the sparse tensor ", name, " lacks a part, or has an unknown layout or a namesake");
    }

    try {
      const Tensor& narrow = indices.mapped();
      const Tensor coo =
          sparse_coo_tensor(is_narrow_integer(narrow.dtype()) ? narrow.to(kInt) : narrow,
                            values.mapped(), *description.shape);
      tensors[name] = *layout == "coo"   ? coo
                      : *layout == "csr" ? coo.to_sparse_csr()
                                         : coo.to_sparse_csc();
    } catch (const Error& error) {
      refuse(name, ": ", error.what());
    }
  }

  std::string op_;
  InputFile file_;
  int64_t data_bytes_ = 0;
  std::optional<std::map<std::string, std::string>> checksums_;
};

// The file of each tensor, from an index as Hugging Face's libraries write it.
std::map<std::string, std::string> read_weight_map(const std::string& path) try {
  InputFile file("load", path);
  if (file.size() > kLargestHeader) fail("load", path, " is too large for the index of a model");
  std::string text(file.size(), ' ');
  file.read(text.data(), file.size());
  return Json::parse(text).at("weight_map");
} catch (const Json::exception&) {
  fail("load", path,
       " is not the index of a model: that is JSON with a \"weight_map\" from names to files");
}

StateDict load_indexed(const std::string& path) {
  const std::map<std::string, std::string> weight_map = read_weight_map(path);
  std::set<std::filesystem::path> files;
  for (const auto& [name, file] : weight_map) files.insert(file);

  StateDict all;
  for (const std::filesystem::path& file : files) {
    if (file.is_absolute() || std::ranges::contains(file, ".."))
      fail("load", path, " names ", file.string(), ", which is outside its folder");
    StateDict shard = Reader(std::filesystem::path(path).parent_path() / file).read();
    std::erase_if(shard, [&](const auto& each) {
      return weight_map.contains(each.first) && weight_map.at(each.first) != file;
    });
    all.merge(shard);
  }
  for (const auto& [name, file] : weight_map) {
    if (!all.contains(name) && !all.contains(name.substr(0, name.rfind(':'))))
      fail("load", path, " says that ", name, " is in ", file, ", which lacks it");
  }
  return all;
}

}  // namespace

StateDict load(const std::string& path) {
  return path.ends_with(".json") ? load_indexed(path) : Reader(path).read();
}

}  // namespace lacuna::io
