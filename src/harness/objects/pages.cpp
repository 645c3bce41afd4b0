#include "harness/objects/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"
#include "harness/objects/contents.hpp"
#include "harness/objects/host.hpp"

namespace clmemtest {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr struct {
  const char* name;
  int access;
  int sharing;  // 0 where the pages stay
} origins[] = {
    {"untouched", read_write, MAP_PRIVATE | MAP_ANONYMOUS},
    {"read_only", PROT_READ, 0},
    {"no_access", PROT_NONE, 0},
    {"read_only_file", PROT_READ, MAP_PRIVATE},
    {"private_file", read_write, MAP_PRIVATE},
    {"shared_file", read_write, MAP_SHARED},
};

// It has no name, so nothing is left after a crash. A board with no such folder gets a file in memory.
int temporary_file() {
  const char* folder = getenv("TMPDIR");
  const int fd = open(folder != nullptr ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  return fd >= 0 ? fd : static_cast<int>(syscall(SYS_memfd_create, "clmemtest", 0));
}

}  // namespace

u64 page_size() { return static_cast<u64>(sysconf(_SC_PAGESIZE)); }

Mem blank_pages(const Case& c, u64 count) {
  const u64 page = page_size();
  const Mem block = blank_host(c, (count + 1) * page - 4 * KiB);
  return block.part((page - reinterpret_cast<uintptr_t>(block.pointer()) % page) % page, count * page);
}

void replace_pages(const Case& c, const Mem& mem, Pages pages) {
  if (mem.pointer() == nullptr || (!c.ok() && pages != Pages::untouched)) return;
  const auto& [name, access, sharing] = origins[static_cast<size_t>(pages)];
  const size_t size = narrow(mem.size);
  trace("pages %s %zu %s", place_of(mem.pointer()).c_str(), size, name);
  const bool of_file = pages >= Pages::read_only_file;
  const int fd = of_file ? temporary_file() : -1;
  const bool done = sharing == 0
                        ? mprotect(mem.pointer(), size, access) == 0
                        : (!of_file || (fd >= 0 && write_all(fd, mem.pointer(), size))) &&
                              mmap(mem.pointer(), size, access, sharing | MAP_FIXED, fd, 0) != MAP_FAILED;
  if (!done) c.skip("the host has no %s pages to give: %s", name, strerror(errno));
  if (fd >= 0) close(fd);
  if (pages == Pages::untouched) track(c, mem, {Pattern::from_key(0, solid(0))});
}

Mem blank_local(const Case& c, Span<u8> array) {
  const Mem mem = add_object(c, host_kind, array.size(), 0);
  if (!c.ok()) return mem;
  mem.object->data = array.begin();
  mem.object->host_reaches = true;
  name_memory(array.begin(), array.size(), mem.object->name);
  trace("host host%u %llu 0 stack", mem.object->name.number, mem.size);
  return mem;
}

}  // namespace clmemtest
