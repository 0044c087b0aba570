#include "lacuna/train/io/internal/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::io {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPartial = ".partial";

// The file that a path names, which need not exist yet. The system has already refused a cycle.
fs::path behind_links(fs::path path) {
  for (std::error_code is_no_link;;) {
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / target;
  }
}

bool is_partial_of(std::string_view name, std::string_view target) {
  if (!name.starts_with(target) || !name.ends_with(kPartial) ||
      name.size() < target.size() + 2 + kPartial.size())
    return false;
  const std::string_view number =
      name.substr(target.size(), name.size() - target.size() - kPartial.size());
  return number[0] == '.' && number.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

void remove_abandoned(const fs::path& target) {
  const std::string name = target.filename();
  std::error_code unreadable;
  for (fs::directory_iterator file(target.parent_path() / ".", unreadable), end;
       !unreadable && file != end; file.increment(unreadable)) {
    if (!is_partial_of(file->path().filename().native(), name)) continue;
    const int descriptor =
        open(file->path().c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(file->path().c_str());
    close(descriptor);
  }
}

}  // namespace

InputFile::InputFile(std::string_view op, std::string path)
    : op_(op), path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe")) {
  struct stat status = {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_to_read();
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

int64_t InputFile::read(void* to, int64_t bytes) {
  const size_t count = std::fread(to, 1, bytes, file_.get());
  if (std::ferror(file_.get())) fail_to_read();
  return static_cast<int64_t>(count);
}

void InputFile::fail_to_read() const {
  fail(op_, "cannot read ", path_, ": ", std::generic_category().message(errno));
}

OutputFile::OutputFile(std::string_view op, std::string path) : op_(op), path_(std::move(path)) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    file_.reset(std::fopen(path_.c_str(), "wbe"));
    check(file_ != nullptr);
    return;
  }
  check(exists || errno == ENOENT);
  target_ = behind_links(path_);
  check(!exists || access(target_.c_str(), W_OK) == 0);
  remove_abandoned(target_);
  create_partial();
  if (exists) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);
}

// Retry, because another writer may delete the new file as abandoned before it is locked.
void OutputFile::create_partial() {
  struct stat status = {};
  do {
    std::string partial = to_text(target_, '.', std::random_device()(), kPartial);
    file_.reset(std::fopen(partial.c_str(), "wbxe"));
    check(file_ != nullptr);
    partial_ = std::move(partial);
    flock(fileno(file_.get()), LOCK_EX);
  } while (fstat(fileno(file_.get()), &status) == 0 && status.st_nlink == 0);
}

OutputFile::~OutputFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void OutputFile::commit() {
  check(std::fflush(file_.get()) == 0);
  if (partial_.empty()) return;
  check(fsync(fileno(file_.get())) == 0 && std::rename(partial_.c_str(), target_.c_str()) == 0);
  partial_.clear();

  // The path holds a complete file either way. Syncing the folder only ensures that the new one
  // survives a power cut.
  const int folder =
      open((std::filesystem::path(target_).parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail(op_, "cannot write ", path_, ": ", std::generic_category().message(errno));
}

}  // namespace lacuna::io
