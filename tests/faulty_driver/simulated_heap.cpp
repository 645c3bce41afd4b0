// For LD_PRELOAD on a machine with no dma-bufs: simulates /dev/dma_heap/system and /dev/dma_heap/linux,cma
// with memfds, and hides the other exporters. It is stricter than a kernel, since the exporter's mapping can
// be touched only between two DMA_BUF_IOCTL_SYNC. With SIMULATED_HEAP=none there is no exporter, and with
// `denied` no access.
#include <dlfcn.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int most_descriptors = 1024;

struct Exported {
  ino_t file;
  void* data;  // its first mapping
  size_t size;
} exported[most_descriptors];

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

ino_t file_of(int descriptor) {
  struct stat facts = {};
  return fstat(descriptor, &facts) == 0 ? facts.st_ino : 0;
}

Exported* find(int descriptor) {
  if (descriptor < 0 || descriptor >= most_descriptors) return nullptr;
  Exported& entry = exported[descriptor];
  return entry.file != 0 && entry.file == file_of(descriptor) ? &entry : nullptr;
}

int fail(int error) {
  errno = error;
  return -1;
}

// The kernel counts a dma-buf's descriptors and mappings.
int open_facts(const Exported& entry) {
  int count = 0;
  for (int descriptor = 0; descriptor < most_descriptors; ++descriptor)
    count += file_of(descriptor) == entry.file ? 1 : 0;
  FILE* maps = fopen("/proc/self/maps", "re");
  for (char line[1024]; fgets(line, sizeof line, maps) != nullptr;) {
    unsigned long file = 0;
    count += sscanf(line, "%*s %*s %*s %*s %lu", &file) == 1 && file == entry.file && strstr(line, "memfd:")
                 ? 1
                 : 0;
  }
  fclose(maps);
  const int facts = memfd_create("fdinfo", MFD_CLOEXEC);
  dprintf(facts, "size:\t%zu\ncount:\t%d\n", entry.size, count);
  lseek(facts, 0, SEEK_SET);
  return facts;
}

int open_exporter(const char* path) {
  const char* mode = getenv("SIMULATED_HEAP") != nullptr ? getenv("SIMULATED_HEAP") : "";
  if (*mode != '\0' && strcmp(mode, "none") != 0 && strcmp(mode, "denied") != 0) abort();
  const bool exists =
      strcmp(path, "/dev/dma_heap/system") == 0 || strcmp(path, "/dev/dma_heap/linux,cma") == 0;
  if (!exists || strcmp(mode, "none") == 0) return fail(ENOENT);
  return strcmp(mode, "denied") == 0 ? fail(EACCES) : memfd_create("heap", MFD_CLOEXEC);
}

int allocate(dma_heap_allocation_data& request) {
  const int descriptor = memfd_create("dmabuf", MFD_CLOEXEC);
  if (descriptor < 0 || descriptor >= most_descriptors ||
      ftruncate(descriptor, static_cast<off_t>(request.len)) != 0)
    abort();
  exported[descriptor] = {file_of(descriptor), nullptr, request.len};
  request.fd = descriptor;
  return 0;
}

}  // namespace

extern "C" {

// The program is built for large files, so it calls open64 and mmap64.
int open64(const char* path, int flags, unsigned mode) {
  if (strncmp(path, "/dev/dma_heap/", 14) == 0 || strcmp(path, "/dev/udmabuf") == 0)
    return open_exporter(path);
  int descriptor = -1;
  const Exported* entry = sscanf(path, "/proc/self/fdinfo/%d", &descriptor) == 1 ? find(descriptor) : nullptr;
  return entry != nullptr ? open_facts(*entry)
                          : next<int(const char*, int, ...)>("open64")(path, flags, mode);
}

int ioctl(int descriptor, unsigned long request, void* argument) {
  if (request == DMA_HEAP_IOCTL_ALLOC) return allocate(*static_cast<dma_heap_allocation_data*>(argument));
  const Exported* entry = find(descriptor);
  if (request != DMA_BUF_IOCTL_SYNC || entry == nullptr)
    return next<int(int, unsigned long, ...)>("ioctl")(descriptor, request, argument);
  const bool ends = (static_cast<dma_buf_sync*>(argument)->flags & DMA_BUF_SYNC_END) != 0;
  return mprotect(entry->data, entry->size, ends ? PROT_NONE : PROT_READ | PROT_WRITE);
}

void* simulated_mmap(void* address, size_t size, int access, int flags, int descriptor,
                     off_t offset) __asm__("mmap64");
void* simulated_mmap(void* address, size_t size, int access, int flags, int descriptor, off_t offset) {
  Exported* entry = find(descriptor);
  const bool first = entry != nullptr && entry->data == nullptr;
  void* data =
      next<decltype(mmap)>("mmap64")(address, size, first ? PROT_NONE : access, flags, descriptor, offset);
  if (first) entry->data = data;
  return data;
}
}
