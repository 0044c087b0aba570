#include "lacuna/train/io/safetensors.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/ops/sparse_structure.h"
#include "lacuna/train/io/file.h"
#include "lacuna/train/io/safetensors_header.h"

namespace lacuna::io {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

// In the order of DType and of Layout.
constexpr std::array<std::string_view, 10> kDTypeNames = {"BOOL", "U8",  "I8",   "I16", "I32",
                                                          "I64",  "F16", "BF16", "F32", "F64"};
constexpr std::array<std::string_view, 4> kLayoutNames = {"", "coo", "csr", "csc"};

constexpr const char* kVersion = "1";
constexpr const char* kIndices = ":indices";
constexpr const char* kValues = ":values";
constexpr int64_t kLargestHeader = 100'000'000;  // the format's own limit

int64_t byte_count(const Tensor& x) { return x.numel() * x.element_size(); }

struct Part {
  std::string name;
  Tensor tensor;
};

// The dense tensors to store. Wider elements come first, so that each is aligned in the file.
std::vector<Part> parts_of(const StateDict& tensors, Json& sparse) {
  std::vector<Part> parts;
  for (const auto& [name, given] : tensors) {
    if (!given.defined() || given.is_meta())
      fail("save", name, " is undefined, or on the meta device");
    const Tensor x(given.value("save"));
    if (x.is_sparse()) {
      sparse[name] = {{"layout", kLayoutNames.at(static_cast<size_t>(x.layout()))},
                      {"shape", x.sizes().vec()}};
      parts.push_back({name + kIndices, x.indices()});
      parts.push_back({name + kValues, x.values()});
    } else {
      parts.push_back({name, x});
    }
  }
  std::ranges::stable_sort(parts, std::greater(),
                           [](const Part& part) { return part.tensor.element_size(); });
  return parts;
}

std::string header_for(const std::vector<Part>& parts, const Json& sparse) try {
  Json header = {{kMetadata, {{kVersionKey, kVersion}, {kSparseKey, sparse.dump()}}}};
  int64_t offset = 0;
  for (const auto& [name, x] : parts) {
    if (header.contains(name))
      fail("save", "the name ", name, " is taken, by the format or by a part of a sparse tensor");
    header[name] = {{"dtype", kDTypeNames.at(static_cast<size_t>(x.dtype()))},
                    {"shape", x.sizes().vec()},
                    {"data_offsets", {offset, offset + byte_count(x)}}};
    offset += byte_count(x);
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  if (std::ssize(text) > kLargestHeader)
    fail("save", "the names and shapes take more than the format's 100 MB");
  return text;
} catch (const Json::type_error&) {
  fail("save", "a tensor's name is not UTF-8");
}

class Reader {
 public:
  explicit Reader(const std::string& path) : op_("load: " + path), file_("load", path) {}

  StateDict read() {
    HeaderRecord metadata;
    std::vector<Entry> entries;
    for_each_record(op_, read_header(), [&](const std::string& name, HeaderRecord record) {
      if (name != kMetadata) return entries.push_back(entry_of(name, std::move(record)));
      metadata = std::move(record);
      if (metadata.version.value_or(kVersion) != kVersion)
        refuse("it has another format version than ", kVersion, ", so it needs a later Lacuna");
    });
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
    DType dtype;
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
    const auto* known = std::ranges::find(kDTypeNames, *record.dtype);
    if (known == kDTypeNames.end())
      refuse(name, " has dtype ", *record.dtype, ", which Lacuna lacks");
    return {name, static_cast<DType>(known - kDTypeNames.begin()), *std::move(record.shape),
            *std::move(record.data_offsets)};
  }

  // No tensor is allocated until the entries, in the file's order, are known to cover it exactly.
  void check_cover(const std::vector<Entry>& entries) const {
    int64_t offset = 0;
    for (const auto& [name, dtype, sizes, bounds] : entries) {
      if (bounds.size() != 2 || bounds[0] != offset)
        refuse("the data of ", name, " overlap another's, or follow a gap");
      if (bounds[1] > data_bytes_)
        refuse("it is cut short: the data of ", name, " end at byte ", bounds[1], " of ",
               data_bytes_);
      if (bounds[1] - offset !=
          checked_numel(op_ + ": " + name, concat(sizes, element_size(dtype)))) {
        refuse(name, " has ", bounds[1] - offset, " bytes, which is not what shape ",
               IntArrayRef(sizes), " needs");
      }
      offset = bounds[1];
    }
    if (offset != data_bytes_)
      refuse("it has ", data_bytes_ - offset, " bytes after its last tensor");
  }

  Tensor read_tensor(const Entry& entry) {
    const Tensor x =
        empty(entry.sizes, device(kCPU).dtype(entry.dtype == kBool ? kByte : entry.dtype));
    if (file_.read(x.data_ptr(), byte_count(x)) != byte_count(x))
      refuse("it shrank while it was being read");
    return entry.dtype == kBool ? x != 0 : x;
  }

  void assemble(const std::string& name, const HeaderRecord& description,
                StateDict& tensors) const {
    const auto indices = tensors.extract(name + kIndices);
    const auto values = tensors.extract(name + kValues);
    const auto* layout =
        std::find(kLayoutNames.begin() + 1, kLayoutNames.end(), description.layout);
    if (!indices || !values || !description.shape || layout == kLayoutNames.end() ||
        tensors.contains(name)) {
      refuse("the sparse tensor ", name, " lacks a part, or has an unknown layout or a namesake");
    }

    try {
      const Tensor coo = sparse_coo_tensor(indices.mapped(), values.mapped(), *description.shape);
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
};

}  // namespace

void save(const std::string& path, const StateDict& tensors) {
  Json sparse = Json::object();
  const std::vector<Part> parts = parts_of(tensors, sparse);
  const std::string header = header_for(parts, sparse);
  const uint64_t length = header.size();

  OutputFile file("save", path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  for (const Part& part : parts) {
    const Tensor host = part.tensor.cpu().contiguous();
    file.write({static_cast<const char*>(host.data_ptr()), static_cast<size_t>(byte_count(host))});
  }
  file.commit();
}

StateDict load(const std::string& path) { return Reader(path).read(); }

}  // namespace lacuna::io
