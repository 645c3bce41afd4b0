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

// In the order of Pages.
constexpr struct PageType {
  const char* name;
  int protection;
  int map_flags;  // 0 if the pages are kept, and only their protection changes
} page_types[] = {
    {"untouched", read_write, MAP_PRIVATE | MAP_ANONYMOUS},
    {"read_only", PROT_READ, 0},
    {"no_access", PROT_NONE, 0},
    {"read_only_file", PROT_READ, MAP_PRIVATE},
    {"private_file", read_write, MAP_PRIVATE},
    {"shared_file", read_write, MAP_SHARED},
};

// Opens a file without a name, so that nothing is left behind after a crash. On a board without a temporary
// folder the file lies in memory.
int temporary_file() {
  const char* folder = getenv("TMPDIR");
  const int fd = open(folder != nullptr ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  return fd >= 0 ? fd : static_cast<int>(syscall(SYS_memfd_create, "clmemtest", 0));
}

// Returns false with errno set.
bool change_pages(u8* start, size_t size, const PageType& type) {
  if (type.map_flags == 0) return mprotect(start, size, type.protection) == 0;
  const auto map_over = [&](int fd) {
    return mmap(start, size, type.protection, type.map_flags | MAP_FIXED, fd, 0) != MAP_FAILED;
  };
  if ((type.map_flags & MAP_ANONYMOUS) != 0) return map_over(-1);
  const int fd = temporary_file();
  if (fd < 0) return false;
  const bool mapped = write_all(fd, start, size) && map_over(fd);
  close(fd);
  return mapped;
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
  const PageType& type = page_types[static_cast<size_t>(pages)];
  trace("pages %s %llu %s", place_of(mem.pointer()).c_str(), mem.size, type.name);
  if (!change_pages(mem.pointer(), narrow(mem.size), type))
    c.skip("the host has no %s pages to give: %s", type.name, strerror(errno));
  set_traits_of_memory(mem.pointer(), pages == Pages::untouched ? Traits() : Trait::special_pages);
  if (pages == Pages::untouched) track(c, mem, {Pattern::from_key(0, solid(0))});
}

Mem blank_stack_array(const Case& c, Span<u8> array) {
  const Mem mem = add_object(c, host_kind, array.size(), 0);
  if (!c.ok()) return mem;
  mem.object->data = array.begin();
  mem.object->host_accessible = true;
  name_memory(array.begin(), array.size(), mem.object->name, Trait::special_pages);
  trace("host host%u %llu 0 stack", mem.object->name.number, mem.size);
  return mem;
}

}  // namespace clmemtest
