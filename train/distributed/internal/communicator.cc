#include "lacuna/train/distributed/internal/communicator.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "lacuna/tensor/runtime/cuda/faults.h"

namespace lacuna::distributed {
namespace {

// Nearly every message fits in this, and so takes one round.
constexpr int kFirstRoundBytes = 256;

// The serialised form of an Intent: the operation, its terms or else an error, and its numbers.
struct Message {
  static Message read(std::string_view bytes) {
    const auto next_text = [&] {
      const std::string_view text = bytes.substr(0, bytes.find('\0'));
      bytes.remove_prefix(text.size() + 1);
      return std::string(text);
    };
    Message message = {next_text(), next_text(), {next_text()}};
    message.intent.numbers.resize(bytes.size() / sizeof(int64_t));
    std::ranges::copy(bytes, reinterpret_cast<char*>(message.intent.numbers.data()));
    return message;
  }

  std::string bytes() const {
    std::string all;
    for (const std::string* text : {&op, &error, &intent.terms})
      all.append(*text, 0, text->find('\0')).push_back('\0');
    const auto* numbers = reinterpret_cast<const char*>(intent.numbers.data());
    return all.append(numbers, numbers + intent.numbers.size() * sizeof(int64_t));
  }

  std::string op;
  std::string error = {};
  Intent intent = {};
};

std::vector<Message> read_all(const std::vector<std::string>& all) {
  return std::ranges::to<std::vector>(std::views::transform(all, Message::read));
}

void check_agreement(std::string_view op, const std::vector<Message>& all) {
  for (size_t rank = 0; rank < all.size(); ++rank) {
    if (!all[rank].error.empty()) fail_everywhere(op, "rank ", rank, " failed: ", all[rank].error);
  }
  for (size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank].op != all[0].op) {
      fail_everywhere(op, "the ranks are out of step: rank 0 is at ", all[0].op, ", and rank ",
                      rank, " at ", all[rank].op);
    }
    if (all[rank].intent.terms != all[0].intent.terms) {
      fail_everywhere(op, "the ranks disagree: rank 0 has ", all[0].intent.terms, ", and rank ",
                      rank, " has ", all[rank].intent.terms);
    }
  }
}

// Every exchange begins with an agreement, so that is the one place to ask.
void check_thread(std::string_view op) {
  int level = 0;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (level < MPI_THREAD_SERIALIZED && !is_main)
    fail(op, "only the thread that started MPI may use it; start it with MPI_THREAD_SERIALIZED");
}

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail("MPI", std::string_view(text, length));
}

Communicator::Communicator(MPI_Comm original, const GroupOptions& options) : options_(options) {
  int is_started = 0;
  int is_finished = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finished);
  if (!is_started || is_finished)
    fail("ProcessGroup", "MPI is not running; call MPI_Init first, or use ProcessGroup::world()");
  if (original == MPI_COMM_NULL) fail("ProcessGroup", "the communicator is null");
  if (options.largest_message_bytes < 1)
    fail("ProcessGroup", "largest_message_bytes must be positive");
  check_mpi(MPI_Comm_dup(original, &handle_));
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

Communicator::~Communicator() {
  int is_finished = 0;
  MPI_Finalized(&is_finished);
  if (!is_finished) MPI_Comm_free(&handle_);
}

std::vector<std::vector<int64_t>> Communicator::agree(
    std::string_view op, const std::function<Intent()>& prepare) const {
  check_thread(op);
  Message own = {std::string(op)};
  try {
    own.intent = prepare();
    cuda::await_checks();  // or a bad index would throw on one rank alone, in mid-exchange
  } catch (const SharedError&) {
    throw;  // the others have it already
  } catch (const std::exception& error) {
    own.error = *error.what() ? error.what() : "an exception without a message";
  } catch (...) {
    own.error = "an exception of unknown type";
  }
  std::vector<Message> all = read_all(all_gather(own.bytes()));
  check_agreement(op, all);
  std::vector<std::vector<int64_t>> numbers;
  numbers.reserve(all.size());
  for (Message& each : all) numbers.push_back(std::move(each.intent.numbers));
  return numbers;
}

void Communicator::agree_to_end() const {
  const Message own = {"the end of the program"};
  check_agreement(own.op, read_all(all_gather(own.bytes())));
}

std::vector<std::string> Communicator::all_gather(const std::string& message) const {
  const size_t length = message.size();
  const std::string framed =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + message;
  for (size_t slot = kFirstRoundBytes;;) {
    std::string slots(slot * size_, 0);
    framed.copy(&slots[slot * rank_], slot);
    check_mpi(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, slots.data(), static_cast<int>(slot),
                            MPI_BYTE, handle_));
    std::vector<std::string> all;
    size_t needed = 0;
    for (size_t at = 0; at < slots.size(); at += slot) {
      size_t bytes = 0;
      std::memcpy(&bytes, &slots[at], sizeof bytes);
      needed = std::max(needed, sizeof bytes + bytes);
      all.push_back(slots.substr(at + sizeof bytes, bytes));
    }
    if (needed <= slot) return all;
    slot = needed;
  }
}

}  // namespace lacuna::distributed
