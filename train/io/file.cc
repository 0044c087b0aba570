#include "lacuna/train/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "lacuna/tensor/error.h"

namespace lacuna::io {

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
  std::error_code unresolved;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path_, unresolved);
  target_ = unresolved ? path_ : target.string();
  const std::string partial = target_ + '.' + std::to_string(std::random_device()()) + ".partial";
  check(!exists || access(target_.c_str(), W_OK) == 0);
  file_.reset(std::fopen(partial.c_str(), "wbxe"));
  check(file_ != nullptr);
  partial_ = partial;
  if (exists) fchmod(fileno(file_.get()), old.st_mode & ACCESSPERMS);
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

  // Either file is whole by now; this only makes it the new one that survives a power cut.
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
