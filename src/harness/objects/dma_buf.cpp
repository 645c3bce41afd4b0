#include "harness/objects/dma_buf.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"

namespace clmemtest {
namespace {

// From Linux's dma-heap.h, udmabuf.h, dma-buf.h and memfd.h, which older toolchains lack.
struct HeapRequest {
  u64 size;
  u32 descriptor;
  u32 descriptor_flags;
  u64 heap_flags;
};
struct UdmabufRequest {
  u32 memfd;
  u32 flags;
  u64 offset;
  u64 size;
};
constexpr u32 heap_allocate = _IOWR('H', 0, HeapRequest);
constexpr u32 udmabuf_create = _IOW('u', 0x42, UdmabufRequest);
constexpr u32 udmabuf_close_on_exec = 1;
constexpr u32 memfd_allow_sealing = 2;
constexpr int add_seals = 1033;
constexpr int seal_shrink = 2;
constexpr u32 dma_buf_sync = _IOW('b', 0, u64);
constexpr u64 sync_read_write = 3;
constexpr u64 sync_end = 4;

// The heaps' names differ among boards and kernels.
constexpr struct {
  Exporter exporter;
  const char* path;
} device_files[] = {{Exporter::system_heap, "/dev/dma_heap/system"},
                    {Exporter::system_heap, "/dev/dma_heap/qcom,system"},
                    {Exporter::cma_heap, "/dev/dma_heap/default_cma_region"},
                    {Exporter::cma_heap, "/dev/dma_heap/linux,cma"},
                    {Exporter::cma_heap, "/dev/dma_heap/reserved"},
                    {Exporter::udmabuf, "/dev/udmabuf"}};

int from_heap(int heap, u64 size) {
  HeapRequest request{size, 0, O_RDWR | O_CLOEXEC, 0};
  return ioctl(heap, heap_allocate, &request) == 0 ? static_cast<int>(request.descriptor) : -1;
}

int from_udmabuf(int udmabuf, u64 size) {
  const auto pages = static_cast<int>(syscall(SYS_memfd_create, "clmemtest", memfd_allow_sealing));
  if (pages < 0) return -1;
  const UdmabufRequest request{static_cast<u32>(pages), udmabuf_close_on_exec, 0, size};
  const bool ready =
      ftruncate(pages, static_cast<off_t>(size)) == 0 && fcntl(pages, add_seals, seal_shrink) == 0;
  const int descriptor = ready ? ioctl(udmabuf, udmabuf_create, &request) : -1;
  close(pages);
  return descriptor;
}

// Returns the descriptor of a new dma-buf, or -1 with errno set.
int export_dma_buf(Exporter exporter, u64 size) {
  for (const auto& file : device_files) {
    if (file.exporter != exporter) continue;
    const int device = open(file.path, O_RDONLY | O_CLOEXEC);
    if (device < 0 && errno == ENOENT) continue;
    if (device < 0) return -1;
    const int descriptor =
        exporter == Exporter::udmabuf ? from_udmabuf(device, size) : from_heap(device, size);
    close(device);
    return descriptor;
  }
  return -1;
}

cl_int release(const Object& object) {
  trace("close %s", object.name.text().c_str());
  if (object.data != nullptr) munmap(object.data, narrow(object.size));
  close(object.descriptor);
  return CL_SUCCESS;
}

constexpr Kind dma_buf_kind = [] {
  Kind kind{"dma_buf"};
  kind.release = release;
  return kind;
}();

void sync(const Case& c, const Object& dma_buf, bool ends) {
  const u64 flags = sync_read_write | (ends ? sync_end : 0);
  trace("cpu_access %s %s", dma_buf.name.text().c_str(), ends ? "end" : "start");
  while (ioctl(dma_buf.descriptor, dma_buf_sync, &flags) != 0) {
    if (errno != EINTR && errno != EAGAIN)
      return c.fail(Rule::test_can_run, "DMA_BUF_IOCTL_SYNC failed: %s", strerror(errno));
  }
}

}  // namespace

Mem blank_dma_buf(const Case& c, Exporter exporter, u64 size) {
  const Mem mem = add_object(c, dma_buf_kind, round_up(size, sysconf(_SC_PAGESIZE)), 0);
  if (!c.ok()) return mem;
  Object& object = *mem.object;
  const char* name = exporter_names[static_cast<size_t>(exporter)];
  object.descriptor = export_dma_buf(exporter, mem.size);
  object.live = object.descriptor >= 0;
  void* data = object.live
                   ? mmap(nullptr, narrow(mem.size), PROT_READ | PROT_WRITE, MAP_SHARED, object.descriptor, 0)
                   : MAP_FAILED;
  if (data == MAP_FAILED) {
    c.skip(
        "no dma-buf from %s: %s; use a kernel with CONFIG_DMABUF_HEAPS or CONFIG_UDMABUF, and let this user "
        "read /dev/dma_heap/* or /dev/udmabuf",
        name, strerror(errno));
    return mem;
  }
  object.data = static_cast<u8*>(data);
  name_memory(data, mem.size, object.name, Trait::imported);
  trace("dma_buf %s %llu %s", mem.name().c_str(), mem.size, name);
  return mem;
}

void access_dma_buf(const Case& c, const Mem& mem, Callback<void(const Mem&)> use) {
  const Mem view = add_view(c, host_kind, mem, 0);
  if (!c.ok()) return;
  view.object->data = mem.pointer();
  sync(c, *mem.object, false);
  use(view);
  sync(c, *mem.object, true);
}

u64 references_to(const Mem& dma_buf) {
  char info[512] = {};
  read_file(Word("/proc/self/fdinfo/%d", dma_buf.object->descriptor).c_str(), {info, sizeof info - 1});
  const char* count = strstr(info, "count:");
  return count != nullptr ? strtoul(count + strlen("count:"), nullptr, 10) : 0;
}

}  // namespace clmemtest
