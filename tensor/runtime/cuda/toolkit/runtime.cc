#include <array>

#include <cuda.h>

#include "lacuna/tensor/runtime/cuda/toolkit/status.h"
#include "lacuna/tensor/runtime/cuda/toolkit/toolkit_driver.h"
#include "lacuna/tensor/support/lazy.h"

namespace lacuna::cuda {
namespace {

// A function of the driver's own interface. Linking its library would keep a program from starting
// on a machine without one.
template <class Function>
Function* driver_function(const char* name) {
  // Asking for the toolkit's own version would fail on any driver that is older than it.
  constexpr unsigned int kVersion = 12000;
  void* function = nullptr;
  check(name, cudaGetDriverEntryPointByVersion(name, &function, kVersion, cudaEnableDefault));
  if (!function) fail("cuda", "the driver has no ", name);
  return reinterpret_cast<Function*>(function);
}

// A pool of Lacuna's own, so that the program's default pool keeps its settings.
cudaMemPool_t pool_of(int device) {
  static auto* const pools = new std::array<Lazy<cudaMemPool_t>, kMostDevices>;
  return pools->at(device).get([&] {
    int supported = 0;
    check("cudaDeviceGetAttribute",
          cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device));
    if (!supported) fail("cuda", "cuda:", device, " has no stream-ordered memory pools");
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t pool = nullptr;
    check("cudaMemPoolCreate", cudaMemPoolCreate(&pool, &properties));
    uint64_t keep_all = UINT64_MAX;  // the default gives memory back at every synchronisation
    check("cudaMemPoolSetAttribute",
          cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    return pool;
  });
}

// Lets one device write to another's pool directly, if the two are connected. Otherwise a
// copy between them goes through the host.
void open_pool_of(int owner, int visitor) {
  static auto* const opened = new std::array<std::array<Lazy<bool>, kMostDevices>, kMostDevices>;
  opened->at(owner).at(visitor).get([&] {
    int is_connected = 0;
    check("cudaDeviceCanAccessPeer", cudaDeviceCanAccessPeer(&is_connected, visitor, owner));
    if (!is_connected) return false;
    cudaMemAccessDesc access = {};
    access.location.type = cudaMemLocationTypeDevice;
    access.location.id = visitor;
    access.flags = cudaMemAccessFlagsProtReadWrite;
    check("cudaMemPoolSetAccess", cudaMemPoolSetAccess(pool_of(owner), &access, 1));
    return true;
  });
}

struct Census {
  int devices;
  cudaError_t status;
};

const Census& census() {
  static const Census taken = [] {
    int found = 0;
    const cudaError_t status = cudaGetDeviceCount(&found);
    if (status != cudaSuccess) cudaGetLastError();
    return Census{status == cudaSuccess ? found : 0, status};
  }();
  return taken;
}

}  // namespace

Driver* toolkit_driver() {
  static constinit ToolkitDriver driver;
  return &driver;
}

int ToolkitDriver::device_count() { return census().devices; }

std::string_view ToolkitDriver::why_no_device() { return cudaGetErrorString(census().status); }

int ToolkitDriver::current_device() {
  int index = 0;
  check("cudaGetDevice", cudaGetDevice(&index));
  return index;
}

void ToolkitDriver::set_device(int index) { check("cudaSetDevice", cudaSetDevice(index)); }

bool ToolkitDriver::has_context(int index) {
  static auto* const get_device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  static auto* const get_state =
      driver_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  CUdevice device = 0;
  unsigned int flags = 0;
  int active = 0;
  if (get_device(&device, index) != CUDA_SUCCESS ||
      get_state(device, &flags, &active) != CUDA_SUCCESS) {
    fail("cuda", "the driver cannot tell the state of cuda:", index);
  }
  return active != 0;
}

void ToolkitDriver::synchronize_device() {
  check("cudaDeviceSynchronize", cudaDeviceSynchronize());
}

NativeStream ToolkitDriver::create_stream() {
  cudaStream_t stream = nullptr;
  check("cudaStreamCreateWithFlags", cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void ToolkitDriver::synchronize(NativeStream stream) {
  check("cudaStreamSynchronize", cudaStreamSynchronize(stream));
}

NativeEvent ToolkitDriver::create_event() {
  cudaEvent_t event = nullptr;
  check("cudaEventCreateWithFlags", cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}

void ToolkitDriver::destroy(NativeEvent event) noexcept {
  // It fails only once CUDA has failed for good, which the next call reports, or has shut down.
  if (cudaEventDestroy(event) != cudaSuccess) cudaGetLastError();
}

void ToolkitDriver::record(NativeEvent event, NativeStream stream) {
  check("cudaEventRecord", cudaEventRecord(event, stream));
}

void ToolkitDriver::wait(NativeStream stream, NativeEvent event) {
  check("cudaStreamWaitEvent", cudaStreamWaitEvent(stream, event));
}

bool ToolkitDriver::is_reached(NativeEvent event) {
  const cudaError_t status = cudaEventQuery(event);
  if (status != cudaErrorNotReady) check("cudaEventQuery", status);
  return status == cudaSuccess;
}

void ToolkitDriver::synchronize(NativeEvent event) {
  check("cudaEventSynchronize", cudaEventSynchronize(event));
}

std::byte* ToolkitDriver::allocate(int64_t bytes, NativeStream stream) {
  cudaMemPool_t pool = pool_of(current_device());
  void* block = nullptr;
  cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool, stream);
  if (status == cudaErrorMemoryAllocation) {
    // Memory that other streams are about to free may be enough.
    cudaGetLastError();
    trim_pool();
    status = cudaMallocFromPoolAsync(&block, bytes, pool, stream);
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check("cudaMallocFromPoolAsync", status);
  return static_cast<std::byte*>(block);
}

void ToolkitDriver::free(std::byte* block, NativeStream stream) {
  check("cudaFreeAsync", cudaFreeAsync(block, stream));
}

MemoryStats ToolkitDriver::pool_stats() {
  const auto read = [pool = pool_of(current_device())](cudaMemPoolAttr attribute) {
    int64_t bytes = 0;
    check("cudaMemPoolGetAttribute", cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  const int64_t in_use = read(cudaMemPoolAttrUsedMemCurrent);
  return {in_use, read(cudaMemPoolAttrUsedMemHigh),
          read(cudaMemPoolAttrReservedMemCurrent) - in_use};
}

void ToolkitDriver::trim_pool() {
  cudaMemPool_t pool = pool_of(current_device());
  synchronize_device();
  check("cudaMemPoolTrimTo", cudaMemPoolTrimTo(pool, 0));
  uint64_t afresh = 0;
  check("cudaMemPoolSetAttribute",
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &afresh));
}

std::byte* ToolkitDriver::allocate_lasting(int64_t bytes) {
  void* block = nullptr;
  check("cudaMalloc", cudaMalloc(&block, bytes));
  return static_cast<std::byte*>(block);
}

void ToolkitDriver::clear(std::byte* block, int64_t bytes) {
  check("cudaMemsetAsync", cudaMemsetAsync(block, 0, bytes, nullptr));
  synchronize(NativeStream{});
}

std::byte* ToolkitDriver::allocate_pinned(int64_t bytes) {
  void* block = nullptr;
  check("cudaHostAlloc", cudaHostAlloc(&block, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
  return static_cast<std::byte*>(block);
}

void ToolkitDriver::copy(Address to, Address from, int64_t bytes, NativeStream stream) {
  if (to.device.is_cuda() && from.device.is_cuda() && to.device != from.device) {
    open_pool_of(to.device.index(), from.device.index());
    check("cudaMemcpyPeerAsync", cudaMemcpyPeerAsync(to.data, to.device.index(), from.data,
                                                     from.device.index(), bytes, stream));
  } else {
    check("cudaMemcpyAsync", cudaMemcpyAsync(to.data, from.data, bytes, cudaMemcpyDefault, stream));
  }
}

}  // namespace lacuna::cuda
