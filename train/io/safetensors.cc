#include "lacuna/train/io/safetensors.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/autograd/ops/sparse_structure.h"
#include "lacuna/train/io/file.h"

namespace lacuna::io {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

// In the order of DType and of Layout.
constexpr std::array<std::string_view, 10> kDTypeNames = {"BOOL", "U8",  "I8",   "I16", "I32",
                                                          "I64",  "F16", "BF16", "F32", "F64"};
constexpr std::array<std::string_view, 4> kLayoutNames = {"", "coo", "csr", "csc"};

constexpr const char* kMetadata = "__metadata__";
constexpr const char* kVersionKey = "lacuna.version";
constexpr const char* kSparseKey = "lacuna.sparse";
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
  explicit Reader(const std::string& path) : path_(path), file_("load", path) {}

  StateDict read() try {
    const Json header = read_header();
    const Json metadata = header.value(kMetadata, Json());
    const bool is_ours = metadata.is_object() && metadata.contains(kVersionKey);
    if (is_ours && metadata[kVersionKey] != kVersion)
      refuse("it has another format version than ", kVersion, ", so it needs a later Lacuna");

    StateDict tensors;
    for (const Entry& entry : entries_of(header)) tensors[entry.name] = read_tensor(entry);
    if (!is_ours) return tensors;
    const Json sparse = Json::parse(metadata.at(kSparseKey).get<std::string>());
    for (const auto& [name, description] : sparse.items()) assemble(name, description, tensors);
    return tensors;
  } catch (const Json::exception& error) {
    refuse("its header is not that of a safetensors file: ", error.what());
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
    fail("load", path_, ": ", parts...);
  }

  Json read_header() {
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
    constexpr int kDeepest = 8;
    return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepest) refuse("its header is nested too deeply");
      return true;
    });
  }

  std::vector<int64_t> counts(const std::string& name, const Json& list) const {
    const auto is_count = [](const Json& x) {
      return x.is_number_unsigned() && x.get<int64_t>() >= 0;
    };
    if (!list.is_array() || !std::ranges::all_of(list, is_count))
      refuse("the shape and offsets of ", name, " must be lists of counts");
    return list;
  }

  // In the file's order. Nothing is allocated until they are known to cover it exactly.
  std::vector<Entry> entries_of(const Json& header) const {
    std::vector<Entry> entries;
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadata) continue;
      const auto type = entry.at("dtype").get<std::string>();
      const auto* known = std::ranges::find(kDTypeNames, type);
      if (known == kDTypeNames.end()) refuse(name, " has dtype ", type, ", which Lacuna lacks");
      entries.push_back({name, static_cast<DType>(known - kDTypeNames.begin()),
                         counts(name, entry.at("shape")), counts(name, entry.at("data_offsets"))});
    }
    std::ranges::sort(entries, {}, &Entry::bounds);
    int64_t offset = 0;
    for (const auto& [name, dtype, sizes, bounds] : entries) {
      if (bounds.size() != 2 || bounds[0] != offset)
        refuse("the data of ", name, " overlap another's, or follow a gap");
      if (bounds[1] > data_bytes_)
        refuse("it is cut short: the data of ", name, " end at byte ", bounds[1], " of ",
               data_bytes_);
      if (bounds[1] - offset !=
          checked_numel("load: " + path_ + ": " + name, concat(sizes, element_size(dtype)))) {
        refuse(name, " has ", bounds[1] - offset, " bytes, which is not what shape ",
               IntArrayRef(sizes), " needs");
      }
      offset = bounds[1];
    }
    if (offset != data_bytes_)
      refuse("it has ", data_bytes_ - offset, " bytes after its last tensor");
    return entries;
  }

  Tensor read_tensor(const Entry& entry) {
    const Tensor x =
        empty(entry.sizes, device(kCPU).dtype(entry.dtype == kBool ? kByte : entry.dtype));
    if (file_.read(x.data_ptr(), byte_count(x)) != byte_count(x))
      refuse("it shrank while it was being read");
    return entry.dtype == kBool ? x != 0 : x;
  }

  void assemble(const std::string& name, const Json& description, StateDict& tensors) const {
    const auto indices = tensors.extract(name + kIndices);
    const auto values = tensors.extract(name + kValues);
    const auto* layout = std::find(kLayoutNames.begin() + 1, kLayoutNames.end(),
                                   description.at("layout").get<std::string>());
    if (!indices || !values || layout == kLayoutNames.end() || tensors.contains(name)) {
      refuse("the sparse tensor ", name, " lacks a part, or has an unknown layout or a namesake");
    }
    const std::vector<int64_t> sizes = counts(name, description.at("shape"));
    try {
      const Tensor coo = sparse_coo_tensor(indices.mapped(), values.mapped(), sizes);
      tensors[name] = *layout == "coo"   ? coo
                      : *layout == "csr" ? coo.to_sparse_csr()
                                         : coo.to_sparse_csc();
    } catch (const Error& error) {
      refuse(name, ": ", error.what());
    }
  }

  const std::string& path_;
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
