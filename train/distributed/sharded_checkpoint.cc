#include "lacuna/train/distributed/sharded_checkpoint.h"

#include <algorithm>
#include <filesystem>
#include <regex>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/engine/fingerprint.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/rows.h"
#include "lacuna/tensor/support/integers.h"
#include "lacuna/train/distributed/internal/communicator.h"
#include "lacuna/train/distributed/internal/route.h"
#include "lacuna/train/io/safetensors.h"

namespace lacuna::distributed {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kVersion = 2;
constexpr const char* kIndex = "checkpoint.safetensors";
// No part's name starts with a dot.
constexpr const char* kVersionKey = ".version";
constexpr const char* kGenerationKey = ".generation";
constexpr const char* kRanksKey = ".ranks";
constexpr std::string_view kRowsKey = ".rows.";

std::string shard_name(int64_t generation, int64_t rank) {
  return "shard-" + std::to_string(generation) + '-' + std::to_string(rank) + ".safetensors";
}

// Finds the shard files in a folder, including those of interrupted saves, with the generation of
// each.
std::map<fs::path, int64_t> shards_in(const fs::path& folder) {
  std::map<fs::path, int64_t> found;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    static const std::regex shard(R"(shard-(\d{1,18})-\d+\.safetensors(\.\d+\.partial)?)");
    const std::string name = file.path().filename();
    if (std::smatch parts; std::regex_match(name, parts, shard))
      found[file.path()] = std::stoll(parts[1]);
  }
  return found;
}

Tensor take_entry(StateDict& state, const std::string& name, const fs::path& file) {
  const auto entry = state.extract(name);
  if (!entry)
    fail("load", file.string(), " lacks ", name, ", so it is no part of this sharded checkpoint");
  return entry.mapped();
}

// Returns the mark of an entry that is a shard of a table, or else null.
const Share* share_in(std::string_view op, const ProcessGroup& group, const std::string& name,
                      const Tensor& x) {
  const Share* share = value_of(op, x).stored().share();
  if (share && (share->rank != group.rank() || share->ranks != group.size()))
    fail(op, name, " is spread over another group than the checkpoint's");
  return share;
}

// Whether an entry is identical on all ranks. Each rank announced the next generation, and then the
// digest of each entry.
bool is_alike(const std::vector<std::vector<int64_t>>& said, size_t entry) {
  return std::ranges::all_of(
      said, [&](const auto& each) { return each[1 + entry] == said[0][1 + entry]; });
}

// The file that makes a checkpoint complete.
struct Index {
  Index() = default;
  explicit Index(const fs::path& file) : state(io::load(file)) {
    const auto take_count = [&](const std::string& name, int64_t least) {
      const auto count = take_entry(state, name, file).item<int64_t>();
      if (count < least) fail("load", file.string(), ": ", name, " cannot be ", count);
      return count;
    };
    if (take_count(kVersionKey, 1) > kVersion)
      fail("load", file.string(), " has a format version above ", kVersion,
           ", so it needs a later Lacuna");
    generation = take_count(kGenerationKey, 1);
    ranks = static_cast<int>(smaller(take_count(kRanksKey, 1), INT32_MAX));
    for (const auto& [name, x] : StateDict(state)) {
      if (name.starts_with(kRowsKey)) rows[name.substr(kRowsKey.size())] = take_count(name, 0);
    }
  }

  StateDict state;  // where a share has no rows
  std::map<std::string, int64_t> rows;
  int64_t generation = 0;
  int ranks = 0;
};

}  // namespace

bool ShardedCheckpoint::exists(const std::string& folder) {
  std::error_code unreachable;
  return fs::exists(fs::path(folder) / kIndex, unreachable);
}

// Shards get new names, and the index is replaced last, so until then the old checkpoint is whole.
void ShardedCheckpoint::save(const std::string& folder) const {
  constexpr std::string_view kOp = "save";

  const Communicator& communicator = communicator_of(group_);
  const fs::path root = folder;
  StateDict index;
  StateDict shard;
  const auto said = communicator.agree(kOp, [&] {
    index = parts_.state_dict();
    for (const auto& [name, x] : StateDict(index)) {
      const Share* share = share_in(kOp, group_, name, x);
      if (!share) continue;
      shard[name] = x;
      index[name] = x.new_empty(concat(0, x.sizes().slice(1)));
      index[std::string(kRowsKey) + name] = tensor(share->table_rows, kCPU);
    }
    int64_t latest = 0;
    if (group_.rank() == 0) {
      fs::create_directories(root);
      for (const auto& [file, number] : shards_in(root)) latest = std::max(latest, number);
    }
    Intent intent = {.numbers = {latest + 1}};
    std::string contents;
    for (const auto& [name, x] : index) {
      contents += name + describe(kOp, Tensor(value_of(kOp, x).stored()));
      intent.numbers.push_back(
          static_cast<int64_t>(engine::Fingerprint(value_of(kOp, x)).digest()));
    }
    intent.terms = to_text(index.size(), " entries of kind ", std::hash<std::string>()(contents));
    return intent;
  });
  const int64_t generation = said[0][0];

  const std::vector<std::string> generators = parts_.generator_names();
  bool generators_differ = false;
  for (size_t entry = 0; const auto& [name, x] : index) {
    if (is_alike(said, entry++)) continue;
    if (!std::ranges::contains(generators, name)) {
      fail_everywhere(kOp, name,
                      " differs between the ranks, but is no share of a table, so all but rank 0's "
                      "would be lost");
    }
    generators_differ = true;
  }
  if (generators_differ) {
    for (const std::string& name : generators) shard.insert(index.extract(name));
  }

  communicator.agree(kOp, [&] {
    io::save_shares(root / shard_name(generation, group_.rank()), shard);
    return Intent();
  });
  communicator.agree(kOp, [&] {
    if (group_.rank() != 0) return Intent();
    const std::map<fs::path, int64_t> files = shards_in(root);
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (!files.contains(root / shard_name(generation, rank)))
        fail(kOp, "rank ", rank, " did not write to the ", folder,
             " of rank 0; all must share that folder");
    }
    index[kVersionKey] = tensor(kVersion, kCPU);
    index[kGenerationKey] = tensor(generation, kCPU);
    index[kRanksKey] = tensor(group_.size(), kCPU);
    io::save(root / kIndex, index);
    for (const auto& [file, number] : files) {
      if (std::error_code left_for_next_time; number != generation)
        fs::remove(file, left_for_next_time);
    }
    return Intent();
  });
}

// The ranks read the shards in turn, and send each row to its new owner.
void ShardedCheckpoint::load(const std::string& folder) {
  constexpr std::string_view kOp = "load";

  const Communicator& communicator = communicator_of(group_);
  const fs::path root = folder;
  const std::vector<std::string> generators = parts_.generator_names();
  Index index;
  StateDict state;
  communicator.agree(kOp, [&] {
    index = Index(root / kIndex);
    state = index.state;
    for (const auto& [name, rows] : index.rows) {
      const Tensor none = take_entry(state, name, root / kIndex);
      const int64_t own_rows = Sharding{rows, group_.size()}.rows_of(group_.rank());
      state[name] = none.new_empty(
          concat(own_rows, none.sizes().slice(existing_dim(kOp, 0, none.sizes()) + 1)));
    }
    const StateDict current = parts_.state_dict();
    for (const std::string& name : generators) state.emplace(name, current.at(name));
    for (const auto& [name, x] : current) {
      if (share_in(kOp, group_, name, x) && group_.size() > 1 && state.contains(name) &&
          !index.rows.contains(name))
        fail(kOp, name, " is a share of a table, but was saved as if all ranks had the same");
    }
    return Intent{"generation " + std::to_string(index.generation)};
  });

  for (int64_t first = 0; first < index.ranks; first += group_.size()) {
    const int64_t saver = first + group_.rank();
    const fs::path file = root / shard_name(index.generation, saver);
    StateDict shard;
    communicator.agree(kOp, [&] {
      if (saver >= index.ranks) return Intent();
      shard = io::load(file);
      for (const std::string& name : generators) {
        if (first == 0 && !index.state.contains(name)) state[name] = take_entry(shard, name, file);
      }
      return Intent();
    });
    for (const auto& [name, rows] : index.rows) {
      Tensor part = index.state.at(name);
      const auto saved_ids = [&, &entry = name, count = rows] {
        if (saver >= index.ranks) return empty(0, dtype(kLong).device(kCPU));
        const Tensor ids = arange(smaller(saver, count), count, index.ranks, kCPU);
        const std::string expected = describe(kOp, part, 1);
        part = take_entry(shard, entry, file);
        if (describe(kOp, part, 1) != expected || part.size(0) != ids.numel())
          fail(kOp, file.string(), ": ", entry, " has shape ", part.sizes(),
               ", which is not that of its share");
        return ids;
      };
      const Sharding sharding = {rows, group_.size()};
      const Route route(group_, kOp, name,
                        [&] { return std::vector<Route::Request>{{sharding, saved_ids()}}; });
      const Route::Leg& leg = route.legs()[0];
      const DenseTensor by_owner =
          dense_of(kOp, internal::take_distinct(part, leg.distinct.order()));
      dense::put_rows_into(dense_of(kOp, state[name]), route.to_owners({by_owner})[0], leg.named);
    }
  }

  StateLoad load(std::move(state));
  communicator.agree(kOp, [&] {
    parts_.read_state("", load);
    load.check();
    return Intent();
  });
  load.finish();
}

}  // namespace lacuna::distributed
