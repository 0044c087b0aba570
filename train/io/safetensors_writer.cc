#include <algorithm>
#include <bit>
#include <functional>
#include <vector>

#include <nlohmann/json.hpp>

#include "lacuna/engine/variable_state.h"
#include "lacuna/train/io/internal/checksum.h"
#include "lacuna/train/io/internal/file.h"
#include "lacuna/train/io/internal/safetensors_header.h"
#include "lacuna/train/io/internal/stored_type.h"
#include "lacuna/train/io/safetensors.h"

namespace lacuna::io {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little);

// A dense tensor to store.
struct Part {
  int64_t bytes() const { return tensor.numel() * tensor.element_size(); }

  // Only one part at a time is copied to the host.
  void with_bytes(const std::function<void(std::string_view)>& use) const {
    const Tensor host = tensor.cpu().contiguous();
    use({dense_of("save", host).data<char>(), static_cast<size_t>(bytes())});
  }

  std::string name;
  Tensor tensor;
  std::string_view type = StoredType::of(tensor.dtype()).name;
};

// In the narrowest type that holds any index of the shape. Signed types come first, as more
// programs read them.
Part indices_of(const std::string& name, const Tensor& x) {
  const int64_t size = std::ranges::max(x.sizes().slice(0, x.sparse_dim()));
  const char* narrowest = size <= 1 << 8             ? "U8"
                          : size <= 1 << 15          ? "I16"
                          : size <= 1 << 16          ? "U16"
                          : size <= int64_t{1} << 31 ? "I32"
                          : size <= int64_t{1} << 32 ? "U32"
                                                     : "I64";
  return {name + kIndicesSuffix, x.indices().to(StoredType::named(narrowest)->raw), narrowest};
}

// Wider elements come first, so that each is aligned in the file.
std::vector<Part> parts_of(const StateDict& tensors, Json& sparse) {
  std::vector<Part> parts;
  for (const auto& [name, given] : tensors) {
    if (!given.defined() || given.is_meta())
      fail("save", name, " is undefined, or on the meta device");
    const Tensor x(value_of("save", given));
    if (x.is_sparse()) {
      sparse[name] = {{"layout", kLayoutNames.at(static_cast<size_t>(x.layout()))},
                      {"shape", x.sizes().vec()}};
      parts.push_back(indices_of(name, x));
      parts.push_back({name + kValuesSuffix, x.values()});
    } else {
      parts.push_back({name, x});
    }
  }
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::pair(-part.tensor.element_size(), std::string_view(part.name));
  });
  return parts;
}

std::string header_for(const std::vector<Part>& parts, const Json& sparse) try {
  const std::string descriptions = sparse.dump();
  Json header = {
      {kMetadata, {{"format", "pt"}, {kVersionKey, kFormatVersion}, {kSparseKey, descriptions}}}};
  Json checksums = {{kMetadata, {{"xxh3", Checksum().add(descriptions).text()}}}};
  int64_t offset = 0;
  for (const Part& part : parts) {
    if (header.contains(part.name))
      fail("save", "the name ", part.name,
           " is taken, by the format or by a part of a sparse tensor");
    header[part.name] = {{"dtype", part.type},
                         {"shape", part.tensor.sizes().vec()},
                         {"data_offsets", {offset, offset + part.bytes()}}};
    part.with_bytes([&](std::string_view bytes) {
      checksums[part.name]["xxh3"] = Checksum().add(bytes).text();
    });
    offset += part.bytes();
  }
  header[kMetadata][kChecksumsKey] = checksums.dump();
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  if (std::ssize(text) > kLargestHeader)
    fail("save", "the names and shapes take more than the format's 100 MB");
  return text;
} catch (const Json::type_error&) {
  fail("save", "a tensor's name is not UTF-8");
}

}  // namespace

void save(const std::string& path, const StateDict& tensors) {
  for (const auto& [name, x] : tensors) {
    if (const Share* share = x.defined() ? value_of("save", x).stored().share() : nullptr;
        share && share->ranks > 1) {
      fail("save", name, " is only rank ", share->rank, "'s share of a table on ", share->ranks,
           " ranks; use a ShardedCheckpoint, or save the table's gather()");
    }
  }
  save_shares(path, tensors);
}

void save_shares(const std::string& path, const StateDict& tensors) {
  Json sparse = Json::object();
  const std::vector<Part> parts = parts_of(tensors, sparse);
  const std::string header = header_for(parts, sparse);
  const uint64_t length = header.size();

  OutputFile file("save", path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  for (const Part& part : parts)
    part.with_bytes([&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace lacuna::io
