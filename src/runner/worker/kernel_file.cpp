#include "runner/worker/kernel_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

// The header is one line of this length, padded with spaces so that the binary behind it stays aligned.
constexpr size_t header_size = 64;
constexpr const char* magic = "clmemtest kernels ";
constexpr u64 file_format = 1;

Span<const u8> unwrap(Span<const u8> file, const char* name) {
  if (file.size() == 0) refuse("the kernel binary '%s' is empty", name);
  if (memcmp(file.begin(), magic, min(file.size(), strlen(magic))) != 0) return file;
  if (file.size() < header_size) refuse("the kernel binary '%s' is cut short within its header", name);

  char header[header_size] = {};
  memcpy(header, file.begin(), header_size - 1);
  char* rest = header + strlen(magic);
  u64 fields[3] = {};  // format, size, checksum
  for (u64& field : fields) {
    if (rest == nullptr || !parse_count(strsep(&rest, " "), field))
      refuse("the kernel binary '%s' has a damaged header", name);
    if (fields[0] > file_format)
      refuse("the kernel binary '%s' has format %llu, from a later clmemtest", name, fields[0]);
  }
  const Span<const u8> binary(file.begin() + header_size, file.size() - header_size);
  if (binary.size() < fields[1])
    refuse("the kernel binary '%s' is cut short: it has %zu of %llu bytes", name, binary.size(), fields[1]);
  if (binary.size() != fields[1] || crc32(binary.begin(), binary.size()) != fields[2])
    refuse("the kernel binary '%s' is damaged: its checksum is wrong", name);
  return binary;
}

}  // namespace

Span<const u8> chosen_kernel_binary(const Options& options) {
  Span<const u8> file = embedded_kernel_binary();
  if (options.kernel_binary == nullptr) {
    return file.size() == 0 || options.save_kernel_binary != nullptr
               ? Span<const u8>()
               : unwrap(file, "embedded in this program");
  }
  if (!map_file(options.kernel_binary, file))
    refuse("--kernel-binary: cannot read '%s': %s", options.kernel_binary, strerror(errno));
  return unwrap(file, options.kernel_binary);
}

bool save_kernel_binary(const char* path, Span<const u8> binary, Line& why) {
  const Phrase fields("%s%llu %zu 0x%08x", magic, file_format, binary.size(),
                      crc32(binary.begin(), binary.size()));
  const Phrase header("%-*s\n", static_cast<int>(header_size - 1), fields.c_str());
  const Text<4 * KiB> draft("%s.%d.part", path, getpid());
  const int fd = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const bool saved = fd >= 0 && write_all(fd, header.c_str(), header.size()) &&
                     write_all(fd, binary.begin(), binary.size()) && fsync(fd) == 0 &&
                     rename(draft.c_str(), path) == 0;
  if (!saved) why.add("cannot write '%s': %s", path, strerror(errno));
  if (fd < 0) return false;
  close(fd);
  if (!saved) unlink(draft.c_str());
  return saved;
}

}  // namespace clmemtest
