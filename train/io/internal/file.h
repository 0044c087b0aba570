#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "lacuna/tensor/support/scoped.h"

namespace lacuna::io {

struct CloseFile {
  void operator()(FILE* file) const noexcept { std::fclose(file); }
};

/// Its errors begin with `op`, and give the path and the system's reason.
class InputFile {
 public:
  InputFile(std::string_view op, std::string path);

  /// 0 for a pipe.
  int64_t size() const { return size_; }

  /// Reads on, and returns the number of bytes, which is smaller only at the end.
  int64_t read(void* to, int64_t bytes);

 private:
  [[noreturn]] void fail_to_read() const;

  std::string_view op_;
  std::string path_;
  std::unique_ptr<FILE, CloseFile> file_;
  int64_t size_ = 0;
};

/// Replaces a file atomically. It writes a file beside it whose name ends in ".partial", and
/// renames that once it is on the disk. It locks the partial file meanwhile, and deletes unlocked
/// ones that killed writers left behind. A symbolic link is followed, and a pipe or a device is
/// written to directly.
class OutputFile : Scoped {
 public:
  OutputFile(std::string_view op, std::string path);
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void create_partial();
  void check(bool succeeded) const;

  std::string_view op_;
  std::string path_;
  std::string target_;
  std::string partial_;  // empty if there is none
  std::unique_ptr<FILE, CloseFile> file_;
};

}  // namespace lacuna::io
