#include <list>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "tests/distributed/model.h"
#include "tests/simulator/simulator.h"

namespace lacuna::distributed {
namespace {

// While it is there, MPI takes the memory of a simulated device, as a CUDA-aware one would: on a
// stream of its own, so that the simulator sees whether Lacuna waited.
struct AwareMpi {
  struct Message {
    std::vector<std::byte> on_host;
    std::byte* destination;
  };

  // Of the messages, only descriptions are on the host, and those are short.
  static bool is_on_device(int bytes) { return current && bytes > 64; }

  void copy(cuda::Address to, cuda::Address from, int64_t bytes) const {
    cuda::driver().copy(to, from, bytes, stream.native_handle());
    stream.synchronize();
  }

  static inline AwareMpi* current = nullptr;
  const Stream stream{default_device()};
  std::list<Message> messages = {};
};

TEST(CudaAwareMpi, GetsDeviceMemoryDirectly) {
  if (!simulator::is_installed()) GTEST_SKIP() << "this is for the run on simulated devices";
  const int size = ProcessGroup::world().size();
  for (const bool is_aware : {false, true}) {
    const ProcessGroup group(MPI_COMM_WORLD, {.cuda_aware = is_aware});
    AwareMpi mpi;
    const ScopedValue<AwareMpi*> aware(AwareMpi::current, is_aware ? &mpi : nullptr);
    const int64_t before = simulator::counts().bytes_to_host;
    const Tensor sum = group.all_reduce(arange(600.0) * 2);
    // Either Lacuna or MPI copies what is sent, and not both.
    EXPECT_EQ(simulator::counts().bytes_to_host - before,
              group.bytes_sent() - int64_t{8} * (size - 1));
    EXPECT_EQ(mpi.messages.empty(), !is_aware);
    EXPECT_TRUE(near(sum, arange(600) * 2 * size, 0));
  }
}

}  // namespace

}  // namespace lacuna::distributed

using lacuna::distributed::AwareMpi;

// These stand before MPI's own, which its profiling interface offers as PMPI_.
int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (!AwareMpi::is_on_device(count))
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
  std::byte* staged =
      AwareMpi::current->messages.emplace_back(std::vector<std::byte>(count), nullptr)
          .on_host.data();
  AwareMpi::current->copy(
      {staged, lacuna::kCPU},
      {static_cast<std::byte*>(const_cast<void*>(buf)), lacuna::default_device()}, count);
  return PMPI_Isend(staged, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (AwareMpi::is_on_device(count))
    buf = AwareMpi::current->messages
              .emplace_back(std::vector<std::byte>(count), static_cast<std::byte*>(buf))
              .on_host.data();
  return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Testall(int count, MPI_Request array_of_requests[], int* flag,
                MPI_Status array_of_statuses[]) {
  const int status = PMPI_Testall(count, array_of_requests, flag, array_of_statuses);
  if (!AwareMpi::current || !*flag) return status;
  for (auto& [on_host, destination] : AwareMpi::current->messages) {
    if (destination)
      AwareMpi::current->copy({std::exchange(destination, nullptr), lacuna::default_device()},
                              {on_host.data(), lacuna::kCPU}, std::ssize(on_host));
  }
  return status;
}
