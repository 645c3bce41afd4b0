// Caches and shadow copies that go wrong.
//   cache:per_handle       a read is answered from a cache that only writes through the same handle empty
//   cache:misses_kernels   the same, and kernels never empty it
//   lines:unmap_writes_back  an unmap writes zeros to the rest of its last cache line
//   lines:read_invalidates   a read drops what the host has since stored in the rest of its last cache line
//   atomics:shadowed         a kernel works on a copy of SVM, which is written back when the host waits
#include <cstring>

#include "command.hpp"

namespace faulty {
namespace {

constexpr size_t line = 64;

cl_icd_dispatch next;

using Bytes = std::vector<char>;
std::map<cl_mem, std::map<std::pair<Triple, Triple>, Bytes>> caches;
std::map<void*, size_t> mapping_ends;
// Host memory that the next wait puts back as it was.
std::map<char*, Bytes> old_bytes;
std::pair<char*, size_t> atomic_memory;

void read_through_cache(Command& c) {
  c.make = [make = c.make](Command& read) {
    const size_t unit = read.call == "read" ? 1 : image_info(read.from.mem, CL_IMAGE_ELEMENT_SIZE);
    read.blocking = CL_TRUE;
    const cl_int error = make(read);
    const Guard guard(lock);
    Bytes& cached = caches[read.from.mem][{read.from.origin, read.region}];
    if (cached.empty()) cached.assign(read.to.pointer, read.to.pointer + read.region[0] * unit);
    memcpy(read.to.pointer, cached.data(), cached.size());
    return error;
  };
}

void write_back_lines(Command& c) {
  c.make = [make = c.make](Command& own) {
    const cl_int error = make(own);
    if (own.call == "map") {
      mapping_ends[own.mapped] = own.flags != CL_MAP_READ ? own.from.origin[0] + own.region[0] : 0;
      return error;
    }
    const size_t end = mapping_ends[own.from.pointer];
    const size_t line_end =
        std::min<size_t>(clmemtest::round_up(end, line), mem_info<size_t>(own.to.mem, CL_MEM_SIZE));
    const char zeros[line] = {};
    if (line_end > end)
      real.clEnqueueWriteBuffer(own.queue, own.to.mem, CL_TRUE, end, line_end - end, zeros, 0, nullptr,
                                nullptr);
    return error;
  };
}

void remember(char* start, size_t size) { old_bytes[start].assign(start, start + size); }

cl_int put_back(cl_int error) {
  const Guard guard(lock);
  for (const auto& [start, bytes] : old_bytes) memcpy(start, bytes.data(), bytes.size());
  old_bytes.clear();
  return error;
}

}  // namespace

void note_in_caches(Command& c) {
  static const std::string cache = mistake_of("cache");
  static const std::string lines = mistake_of("lines");
  static const bool shadows_atomics = on("atomics:shadowed");
  const Guard guard(lock);
  if (!cache.empty() && (c.call == "read" || c.call == "read_image")) read_through_cache(c);
  if (cache == "per_handle" || (cache == "misses_kernels" && c.call != "kernel")) caches.erase(c.to.mem);
  if (lines == "unmap_writes_back" && (c.call == "map" || c.call == "unmap")) write_back_lines(c);
  if (lines == "read_invalidates" && c.call == "read" && c.blocking == CL_FALSE) {
    char* end = c.to.pointer + c.region[0];
    remember(end, (line - reinterpret_cast<uintptr_t>(end) % line) % line);
  }
  if (shadows_atomics && c.call == "kernel" && atomic_memory.first != nullptr) {
    c.make = [make = c.make](Command& own) {
      const cl_int error = make(own);
      real.clFinish(own.queue);
      remember(atomic_memory.first, atomic_memory.second);
      return error;
    };
  }
}

void hook_caches(cl_icd_dispatch& table) {
  next = table;
  if (!mistake_of("cache").empty()) {
    table.clReleaseMemObject = [](cl_mem mem) {
      {
        const Guard guard(lock);
        caches.erase(mem);
      }
      return next.clReleaseMemObject(mem);
    };
  }
  if (on("lines:read_invalidates"))
    table.clFinish = [](cl_command_queue queue) { return put_back(next.clFinish(queue)); };
  if (!on("atomics:shadowed")) return;
  table.clWaitForEvents = [](auto... args) { return put_back(next.clWaitForEvents(args...)); };
  table.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    void* start = next.clSVMAlloc(context, flags, size, alignment);
    if ((flags & CL_MEM_SVM_ATOMICS) != 0) atomic_memory = {static_cast<char*>(start), size};
    return start;
  };
}

}  // namespace faulty
