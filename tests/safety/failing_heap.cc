#include "tests/safety/failing_heap.h"

#include <cerrno>
#include <cstdlib>
#include <new>
#include <utility>

namespace lacuna::heap {
namespace {

struct State {
  int64_t until_failure = -1;
  bool for_good = false;
  bool has_failed = false;
  int64_t live = 0;
};

constinit thread_local State state;

bool grants() {
  const bool fails = (state.has_failed && state.for_good) || state.until_failure == 0;
  if (state.until_failure >= 0) --state.until_failure;
  state.has_failed |= fails;
  state.live += !fails;
  return !fails;
}

}  // namespace

void fail_at(int64_t nth, bool for_good) { state = {nth, for_good, false, state.live}; }
bool recover() { return std::exchange(state, {.live = state.live}).has_failed; }
int64_t live_blocks() { return state.live; }

}  // namespace lacuna::heap

using lacuna::heap::grants;

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names
extern "C" {
void* __real_malloc(size_t bytes);
void* __real_calloc(size_t count, size_t bytes);
void* __real_realloc(void* block, size_t bytes);
void* __real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void** block, size_t alignment, size_t bytes);
char* __real___cxa_demangle(const char* name, char* to, size_t* size, int* status);
void __real_free(void* block);

void* __wrap_malloc(size_t bytes) { return grants() ? __real_malloc(bytes) : nullptr; }
void* __wrap_calloc(size_t count, size_t bytes) {
  return grants() ? __real_calloc(count, bytes) : nullptr;
}
void* __wrap_realloc(void* block, size_t bytes) {
  if (!grants()) return nullptr;
  lacuna::heap::state.live -= block != nullptr;
  return __real_realloc(block, bytes);
}
void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return grants() ? __real_aligned_alloc(alignment, bytes) : nullptr;
}
int __wrap_posix_memalign(void** block, size_t alignment, size_t bytes) {
  return grants() ? __real_posix_memalign(block, alignment, bytes) : ENOMEM;
}
char* __wrap___cxa_demangle(const char* name, char* to, size_t* size, int* status) {
  return grants() ? __real___cxa_demangle(name, to, size, status) : nullptr;
}
void __wrap_free(void* block) {
  lacuna::heap::state.live -= block != nullptr;
  __real_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)

// The C++ library is linked already, so its own would go past the wrappers.
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return __wrap_malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* block = __wrap_malloc(bytes)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { __wrap_free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { __wrap_free(block); }
