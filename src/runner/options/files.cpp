#include "runner/options/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

namespace clmemtest {
namespace {

struct NamedFile {
  const char* role;
  const char* path;
};

bool is_regular(const char* path, struct stat& status) {
  return path != nullptr && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

void check_apart(const NamedFile& written, const NamedFile& other) {
  struct stat a {};
  struct stat b {};
  if (is_regular(written.path, a) && is_regular(other.path, b) && a.st_dev == b.st_dev &&
      a.st_ino == b.st_ino)
    refuse("%s: '%s' is also %s; choose another file", written.role, written.path, other.role);
}

}  // namespace

void check_written_files(const Options& options) {
  constexpr size_t written = 3;  // the first of the files below
  const NamedFile files[] = {{"--output", options.output},
                             {"--trace", options.trace},
                             {"--save-kernel-binary", options.save_kernel_binary},
                             {"--kernel-binary", options.kernel_binary},
                             {"--bitstream", options.bitstream},
                             {"--library", options.library},
                             {"stdout", "/proc/self/fd/1"},
                             {"this program", "/proc/self/exe"}};
  for (size_t i = 0; i < written; ++i) {
    for (size_t j = i + 1; j < count_of(files); ++j) check_apart(files[i], files[j]);
    for (const char* path : options.expect) check_apart(files[i], {"--expect", path});
  }
  // Saved kernels replace their file by a rename, which must not happen to a device node.
  const char* saved = options.save_kernel_binary;
  if (struct stat status{}; saved != nullptr && stat(saved, &status) == 0 && !S_ISREG(status.st_mode))
    refuse("--save-kernel-binary: '%s' is not a plain file", saved);
}

bool try_lock(int fd) {
  // Unlike flock's, this lock does not pass to a worker, which may stay stuck in a driver for ever.
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return fcntl(fd, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

int open_and_lock(const char* option, const char* path, int flags) {
  const int fd = open(path, flags | O_CREAT | O_CLOEXEC, 0666);
  if (fd < 0) refuse("%s: cannot write '%s': %s", option, path, strerror(errno));
  if (struct stat status{}; is_regular(path, status) && !try_lock(fd))
    refuse("%s: another run is writing '%s'; wait for it, or choose another file", option, path);
  return fd;
}

void sync_folder_of(const char* path) {
  const char* slash = strrchr(path, '/');
  const Text<PATH_MAX> folder("%.*s.", slash != nullptr ? static_cast<int>(slash + 1 - path) : 0, path);
  const int fd = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  fsync(fd);
  close(fd);
}

}  // namespace clmemtest
