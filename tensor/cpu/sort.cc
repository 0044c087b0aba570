// A radix sort of only the key bits that are in use. A long input is first partitioned by its top
// bits (MSD) into buckets that fit in a core's cache; each bucket is then sorted from its low bits
// up (LSD).

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int kWidestDigit = 11;
constexpr int64_t kShortestRadixSort = 48;
constexpr int64_t kLongestSerialSort = int64_t{1} << 12;
constexpr int64_t kBucketSize = int64_t{1} << 13;
constexpr int64_t kMostSlices = 64;

int bit_width(int64_t value) { return std::bit_width(static_cast<uint64_t>(value)); }

// How many of the keys' top bits choose a bucket.
int top_bits_of(const SortArgs& args) {
  if (args.count <= kLongestSerialSort) return 0;
  return std::min({args.bits, kWidestDigit, bit_width(args.count / kBucketSize | 2)});
}

// An item packs a key into the high bits of an unsigned integer, and its original position into the
// low bits. Its bucket tells the key's top bits, so those need not fit.
template <class Item>
class Sorter {
 public:
  Sorter(const SortArgs& args, int position_bits)
      : args_(args), position_bits_(position_bits), items_(args.count) {}

  void run() const {
    if (args_.count > kLongestSerialSort) return deal_and_sort();
    for (int64_t i = 0; i < args_.count; ++i) items_[i] = item(args_.keys, i);
    sort_range(0, args_.count, args_.bits, 0);
  }

 private:
  Item item(IndexInput keys, int64_t i) const {
    return static_cast<Item>(keys[i]) << position_bits_ | static_cast<Item>(i);
  }

  void deal_and_sort() const {
    const int top_bits = top_bits_of(args_);
    const int low_bits = args_.bits - top_bits;
    const int64_t buckets = int64_t{1} << top_bits;
    const int64_t slice = larger(kLongestSerialSort / 2, ceil_div(args_.count, kMostSlices));
    const int64_t slices = ceil_div(args_.count, slice);
    const IndexInput keys = args_.keys;

    // cursors[s][b]: where slice s puts its next item of bucket b. Rows are a cache line apart.
    const int64_t row = larger(buckets, 8);
    const Scratch<int64_t> cursors(slices * row);
    parallel_for(args_.count, slice, [&, keys, low_bits](int64_t begin, int64_t end) {
      int64_t* counts = &cursors[begin / slice * row];
      std::fill_n(counts, buckets, 0);
      for (int64_t i = begin; i < end; ++i) ++counts[keys[i] >> low_bits];
    });
    int64_t total = 0;
    for (int64_t b = 0; b < buckets; ++b) {
      for (int64_t s = 0; s < slices; ++s) total += std::exchange(cursors[s * row + b], total);
    }
    parallel_for(args_.count, slice, [&, keys, low_bits](int64_t begin, int64_t end) {
      int64_t* next = &cursors[begin / slice * row];
      for (int64_t i = begin; i < end; ++i) items_[next[keys[i] >> low_bits]++] = item(keys, i);
    });

    const int64_t* ends = &cursors[(slices - 1) * row];
    parallel_each(buckets, kChunkWork, [&](int64_t b) {
      sort_range(b > 0 ? ends[b - 1] : 0, ends[b], low_bits, b << low_bits);
    });
  }

  // Sorts items by the low `bits` of their keys, and writes them out. The other bits are `top`.
  void sort_range(int64_t begin, int64_t end, int bits, int64_t top) const {
    const int64_t count = end - begin;
    const Scratch<Item> spare(count);
    Item* from = &items_[begin];
    Item* to = spare.data();
    if (count < kShortestRadixSort) {
      std::sort(from, from + count);
    } else if (bits > 0) {
      const int64_t passes = ceil_div(bits, std::min(kWidestDigit, bit_width(count)));
      const auto digit = static_cast<int>(ceil_div(bits, passes));
      for (int done = 0; done < bits; done += digit, std::swap(from, to)) {
        sort_by_digit(from, to, count, position_bits_ + done, digit);
      }
    }
    const IndexOutput sorted = args_.sorted;
    const IndexOutput order = args_.order;
    const IndexInput payloads = args_.payloads;
    const int shift = position_bits_;
    for (int64_t i = 0; i < count; ++i) {
      sorted.set(begin + i, top | static_cast<int64_t>(from[i] >> shift));
      order.set(begin + i, payloads[static_cast<int64_t>(from[i] & ((Item{1} << shift) - 1))]);
    }
  }

  static void sort_by_digit(const Item* from, Item* to, int64_t count, int shift, int bits) {
    const size_t mask = (size_t{1} << bits) - 1;
    std::array<int64_t, size_t{1} << kWidestDigit> next;
    std::fill_n(next.begin(), mask + 1, 0);
    for (int64_t i = 0; i < count; ++i) ++next[static_cast<size_t>(from[i] >> shift) & mask];
    int64_t total = 0;
    for (size_t digit = 0; digit <= mask; ++digit) total += std::exchange(next[digit], total);
    for (int64_t i = 0; i < count; ++i) {
      to[next[static_cast<size_t>(from[i] >> shift) & mask]++] = from[i];
    }
  }

  const SortArgs& args_;
  int position_bits_;
  Scratch<Item> items_;
};

}  // namespace

void CpuBackend::sort(const SortArgs& args) {
  const int position_bits = bit_width(args.count);
  if (args.bits - top_bits_of(args) + position_bits <= 64) {
    Sorter<uint64_t>(args, position_bits).run();
  } else {
    Sorter<__uint128_t>(args, position_bits).run();
  }
}

}  // namespace lacuna::cpu
