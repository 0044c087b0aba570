#include "tests/simulator/runtime.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace lacuna::simulator {
namespace {

// Beyond this much queued work a stream runs unasked, which bounds the memory that waits to be
// freed.
constexpr int64_t kLongestQueue = 2048;

struct Mark {
  int device;
  Timeline* stream = nullptr;  // null until it is recorded
  Clock clock = {};

  int64_t tick() const { return clock[stream->number()]; }
};

Mark& mark(NativeEvent event) { return *reinterpret_cast<Mark*>(event); }

constinit thread_local int current = 0;

}  // namespace

Runtime& Runtime::instance() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

Runtime::Runtime() {
  for (int device = 0; device < kDevices; ++device) timelines_.emplace_back(device, device);
}

std::unique_lock<std::recursive_mutex> Runtime::enter() {
  std::unique_lock lock(mutex_);
  ++counts_.calls;
  return lock;
}

int Runtime::device_count() {
  const auto call = enter();
  return kDevices;
}

int Runtime::current_device() {
  const auto call = enter();
  return current;
}

void Runtime::set_device(int index) {
  const auto call = enter();
  contexts_.at(index) = true;
  current = index;
}

bool Runtime::has_context(int index) {
  const auto call = enter();
  return contexts_.at(index);
}

Timeline& Runtime::timeline(NativeStream stream) {
  contexts_.at(current) = true;
  Timeline& found = stream ? *reinterpret_cast<Timeline*>(stream) : timelines_[current];
  require(found.device() == current, "a stream is used while another device is current");
  return found;
}

NativeStream Runtime::create_stream() {
  const auto call = enter();
  return reinterpret_cast<NativeStream>(&timelines_.emplace_back(timelines_.size(), current));
}

void Runtime::unlock_only(int device, int other) {
  for (int i = 0; i < kDevices; ++i) memories_.at(i).set_locked(i != device && i != other);
}

void Runtime::run(Timeline& stream, int64_t tick) {
  stream.run_until(tick);
  unlock_only(-1);
}

void Runtime::enqueue(NativeStream stream, std::function<void()> work) {
  const auto call = enter();
  Timeline& queue = timeline(stream);
  queue.push(host_, [this, device = current, work = std::move(work)] {
    unlock_only(device);
    work();
  });
  if (queue.queued() - queue.finished() > kLongestQueue) run(queue, queue.queued());
}

void Runtime::launch(NativeStream stream, std::function<void()> work) {
  const auto call = enter();
  ++counts_.launches;
  enqueue(stream, std::move(work));
}

void Runtime::synchronize(NativeStream stream) {
  const auto call = enter();
  Timeline& queue = timeline(stream);
  run(queue, queue.queued());
  host_.join(queue.clock());
  ++counts_.host_waits;
}

void Runtime::synchronize_device() {
  const auto call = enter();
  for (Timeline& each : timelines_) {
    if (each.device() == current) synchronize(reinterpret_cast<NativeStream>(&each));
  }
}

NativeEvent Runtime::create_event() {
  const auto call = enter();
  return reinterpret_cast<NativeEvent>(new Mark{current});
}

void Runtime::destroy(NativeEvent event) noexcept { delete &mark(event); }

void Runtime::record(NativeEvent event, NativeStream stream) {
  const auto call = enter();
  Timeline& queue = timeline(stream);
  require(mark(event).device == queue.device(), "an event is recorded on another device's stream");
  queue.push(host_, {});
  mark(event) = {queue.device(), &queue, queue.clock()};
}

void Runtime::wait(NativeStream stream, NativeEvent event) {
  const auto call = enter();
  const Mark& awaited = mark(event);
  if (!awaited.stream) return;
  timeline(stream).push(
      awaited.clock, [other = awaited.stream, tick = awaited.tick()] { other->run_until(tick); });
}

bool Runtime::is_reached(NativeEvent event) {
  const auto call = enter();
  const Mark& awaited = mark(event);
  if (awaited.stream && awaited.stream->finished() < awaited.tick()) return false;
  host_.join(awaited.clock);
  return true;
}

void Runtime::synchronize(NativeEvent event) {
  const auto call = enter();
  if (is_reached(event)) return;
  run(*mark(event).stream, mark(event).tick());
  host_.join(mark(event).clock);
  ++counts_.host_waits;
}

void Runtime::touch(cuda::Address place, Access access, Timeline& stream) {
  if (!place.device.is_cuda()) return;
  DeviceMemory::Block* block = memories_.at(place.device.index()).find(place.data);
  require(block, "memory is used that is freed, or is not of the current device");
  if (!block) return;
  stream.push(host_, {});
  require(stream.clock().covers(block->writes),
          "a stream uses memory without waiting for the one that wrote it");
  require(access == Access::kRead || stream.clock().covers(block->reads),
          "a stream writes or frees memory without waiting for one that reads it");
  (access == Access::kRead ? block->reads : block->writes)
      .advance(stream.number(), stream.queued());
}

void Runtime::observe(const std::byte* block, Access access, NativeStream stream) {
  const auto call = enter();
  touch({const_cast<std::byte*>(block), {kCUDA, current}}, access, timeline(stream));
}

std::byte* Runtime::allocate(int64_t bytes, NativeStream stream) {
  const auto call = enter();
  require(bytes > 0, "no bytes are allocated");
  std::byte* block = memories_.at(current).reserve(bytes);
  if (!block) return nullptr;
  MemoryStats& pool = pools_.at(current);
  pool.bytes_in_use += bytes;
  pool.peak_bytes_in_use = std::max(pool.peak_bytes_in_use, pool.bytes_in_use);
  observe(block, Access::kWrite, stream);
  enqueue(stream, [=] { DeviceMemory::poison(block, bytes); });
  return block;
}

void Runtime::free(std::byte* block, NativeStream stream) {
  const auto call = enter();
  observe(block, Access::kWrite, stream);
  DeviceMemory& memory = memories_.at(current);
  if (!memory.find(block)) return;
  const int64_t bytes = memory.find(block)->bytes;
  memory.forget(block);
  pools_.at(current).bytes_in_use -= bytes;
  enqueue(stream, [=, this, &memory] {
    require(DeviceMemory::margin_is_intact(block, bytes), "a kernel wrote past the end of a block");
    memory.recycle(block, bytes);
  });
}

MemoryStats Runtime::pool_stats() {
  const auto call = enter();
  return pools_.at(current);
}

void Runtime::trim_pool() {
  const auto call = enter();
  synchronize_device();
  pools_.at(current).peak_bytes_in_use = pools_.at(current).bytes_in_use;
}

std::byte* Runtime::allocate_lasting(int64_t bytes) {
  const auto call = enter();
  std::byte* block = memories_.at(current).reserve(bytes);
  unlock_only(current);
  DeviceMemory::poison(block, bytes);
  unlock_only(-1);
  return block;
}

void Runtime::clear(std::byte* block, int64_t bytes) {
  enqueue(nullptr, [=] { std::memset(block, 0, bytes); });
  synchronize(NativeStream{});
}

std::byte* Runtime::allocate_pinned(int64_t bytes) {
  const auto call = enter();
  return pinned_.emplace_back(bytes).data();
}

void Runtime::copy(cuda::Address to, cuda::Address from, int64_t bytes, NativeStream stream) {
  const auto call = enter();
  touch(from, Access::kRead, timeline(stream));
  touch(to, Access::kWrite, timeline(stream));
  ++counts_.launches;
  if (to.device.is_cpu()) counts_.bytes_to_host += bytes;
  timeline(stream).push(host_, [=, this] {
    unlock_only(to.device.index(), from.device.index());
    std::memcpy(to.data, from.data, bytes);
  });
}

void Runtime::require(bool holds, std::string_view violation) {
  if (holds) return;
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::contains(violations_, violation)) violations_.emplace_back(violation);
}

std::vector<std::string> Runtime::take_violations() {
  const std::scoped_lock lock(mutex_);
  for (Timeline& stream : timelines_) {
    run(stream, stream.queued());
    host_.join(stream.clock());
  }
  return std::exchange(violations_, {});
}

Counts Runtime::counts() {
  const std::scoped_lock lock(mutex_);
  counts_.contexts = std::ranges::count(contexts_, true);
  return counts_;
}

void Runtime::count_plan() {
  const auto call = enter();
  ++counts_.plans;
}

}  // namespace lacuna::simulator
