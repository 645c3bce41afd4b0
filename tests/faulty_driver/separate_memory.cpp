// With the switch separate_memory: a correct device whose memory the host can never see.
//
// A mapping is a copy. It holds garbage until the map command has run, has pitches of its own, and is
// unmapped from the process by the unmap command. The memory given with CL_MEM_USE_HOST_PTR serves as that
// copy, and so is up to date only where it is mapped.
#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "command.hpp"

namespace faulty {
namespace {

constexpr cl_mem_flags placements = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags use_or_copy = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr char garbage = 0x5a;

cl_icd_dispatch next;

// Bytes in rows and slices. The layers of a 1D array are rows.
struct Rows {
  char* start = nullptr;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;

  char* at(size_t y, size_t z) const { return start + y * row_pitch + z * slice_pitch; }
};

struct Mapping {
  Rows device;
  Rows host;
  Triple region;  // x counts bytes
  cl_map_flags flags;
  size_t allocated;  // 0 where `host` is the program's memory
};

std::map<cl_mem, Rows> host_pointers;
std::multimap<std::pair<cl_mem, void*>, Mapping> mappings;

// Views share the host pointer of their parent.
Rows host_pointer_of(cl_mem mem) {
  if (auto* parent = mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    char* start = host_pointer_of(parent).start;
    return {start != nullptr ? start + mem_info<size_t>(mem, CL_MEM_OFFSET) : nullptr};
  }
  const Guard guard(lock);
  return host_pointers.count(mem) != 0 ? host_pointers[mem] : Rows{};
}

// Lets `create` make the object as a copy of the host's memory. SVM is the device's memory already.
cl_mem create_as_copy(cl_mem_flags flags, Rows host, const std::function<cl_mem(cl_mem_flags)>& create) {
  if ((flags & (placements | ext::qcom_external_pointer)) != CL_MEM_USE_HOST_PTR || host.start == nullptr ||
      svm_start(host.start) != nullptr)
    return create(flags);
  cl_mem mem = create(flags ^ use_or_copy);
  if (mem == nullptr) return mem;
  const auto type = mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE);
  if (type != CL_MEM_OBJECT_BUFFER) {
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY && host.slice_pitch != 0) host.row_pitch = host.slice_pitch;
    if (host.row_pitch == 0)
      host.row_pitch = image_info(mem, CL_IMAGE_WIDTH) * image_info(mem, CL_IMAGE_ELEMENT_SIZE);
    if (host.slice_pitch == 0) host.slice_pitch = host.row_pitch * image_info(mem, CL_IMAGE_HEIGHT);
  }
  const auto forget = [](cl_mem gone, void*) {
    const Guard guard(lock);
    host_pointers.erase(gone);
  };
  real.clSetMemObjectDestructorCallback(mem, forget, nullptr);
  const Guard guard(lock);
  host_pointers[mem] = host;
  return mem;
}

cl_int CL_API_CALL object_info(cl_mem mem, cl_mem_info what, size_t room, void* out, size_t* size) {
  const cl_int error = next.clGetMemObjectInfo(mem, what, room, out, size);
  char* host = error == CL_SUCCESS && out != nullptr ? host_pointer_of(mem).start : nullptr;
  if (host != nullptr && what == CL_MEM_HOST_PTR) *static_cast<void**>(out) = host;
  if (host != nullptr && what == CL_MEM_FLAGS) *static_cast<cl_mem_flags*>(out) ^= use_or_copy;
  return error;
}

// Has the real driver call `work` as a command.
cl_int enqueue_work(cl_command_queue queue, const std::vector<cl_event>& waits, cl_event* done,
                    const std::function<void()>& work) {
  using Work = std::function<void()>;
  auto* kept = new Work(work);
  const auto call = [](void* argument) { (*std::unique_ptr<Work>(*static_cast<Work**>(argument)))(); };
  return real.clEnqueueNativeKernel(queue, call, &kept, sizeof(void*), 0, nullptr, nullptr, waits.size(),
                                    waits.empty() ? nullptr : waits.data(), done);
}

void for_each_row(const Mapping& mapping, const std::function<void(char* host, char* device)>& visit) {
  for (size_t z = 0; z < mapping.region[2]; ++z) {
    for (size_t y = 0; y < mapping.region[1]; ++y) visit(mapping.host.at(y, z), mapping.device.at(y, z));
  }
}

// Where the host will see the region that the real driver has just mapped. It also sets the pitches that
// the call returns.
Mapping place_mapping(Command& c) {
  const auto type = mem_info<cl_mem_object_type>(c.from.mem, CL_MEM_TYPE);
  const bool is_1d_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const size_t pixel = type == CL_MEM_OBJECT_BUFFER ? 1 : image_info(c.from.mem, CL_IMAGE_ELEMENT_SIZE);
  const Rows device{static_cast<char*>(c.mapped), is_1d_array ? c.to.slice : c.to.row, c.to.slice};
  Mapping mapping{
      device, host_pointer_of(c.from.mem), {c.region[0] * pixel, c.region[1], c.region[2]}, c.flags, 0};
  Rows& host = mapping.host;
  if (host.start != nullptr) {
    host.start = host.at(c.from.origin[1], c.from.origin[2]) + c.from.origin[0] * pixel;
  } else {
    host.row_pitch = mapping.region[0] + 3 * pixel;
    host.slice_pitch = host.row_pitch * (c.region[1] + 1);
    mapping.allocated = host.at(c.region[1] - 1, c.region[2] - 1) - host.start + mapping.region[0];
    host.start = static_cast<char*>(
        mmap(nullptr, mapping.allocated, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    memset(host.start, garbage, mapping.allocated);
  }
  if (host.row_pitch != 0) c.to.row = host.row_pitch;
  if (c.to.slice != 0) c.to.slice = is_1d_array ? host.row_pitch : host.slice_pitch;
  return mapping;
}

cl_int map_copy(Command& c, const std::function<cl_int(Command&)>& real_map) {
  const cl_bool blocks = std::exchange(c.blocking, CL_FALSE);
  cl_event mapped = nullptr;
  cl_event* wanted = std::exchange(c.event, &mapped);
  cl_int error = real_map(c);
  if (error != CL_SUCCESS) return error;
  const Mapping mapping = place_mapping(c);
  c.mapped = mapping.host.start;
  cl_event copied = nullptr;
  error = enqueue_work(c.queue, {mapped}, &copied, [mapping] {
    for_each_row(mapping, [&](char* host, char* device) {
      mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION ? memset(host, garbage, mapping.region[0])
                                                      : memcpy(host, device, mapping.region[0]);
    });
  });
  real.clReleaseEvent(mapped);
  if (error != CL_SUCCESS) return error;
  if (blocks != CL_FALSE) error = real.clWaitForEvents(1, &copied);
  if (wanted != nullptr) *wanted = copied;
  if (wanted == nullptr) real.clReleaseEvent(copied);
  const Guard guard(lock);
  mappings.insert({{c.from.mem, c.mapped}, mapping});
  return error;
}

cl_int unmap_copy(Command& c, const std::function<cl_int(Command&)>& real_unmap) {
  decltype(mappings)::node_type found;
  {
    const Guard guard(lock);
    found = mappings.extract({c.to.mem, c.from.pointer});
  }
  if (found.empty()) return real_unmap(c);
  const Mapping mapping = found.mapped();
  cl_event copied = nullptr;
  const cl_int error = enqueue_work(c.queue, c.waits, &copied, [mapping] {
    if (mapping.flags != CL_MAP_READ)
      for_each_row(mapping, [&](char* host, char* device) { memcpy(device, host, mapping.region[0]); });
    if (mapping.allocated != 0) munmap(mapping.host.start, mapping.allocated);
  });
  if (error != CL_SUCCESS) return error;
  c.own_events.emplace_back(copied, real.clReleaseEvent);
  c.waits = {copied};
  c.from.pointer = mapping.device.start;
  return real_unmap(c);
}

}  // namespace

void map_through_copy(Command& c) {
  if (!on("separate_memory")) return;
  const bool maps = c.call == "map" || c.call == "map_image";
  if (maps && (mem_info<cl_mem_flags>(c.from.mem, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) == 0)
    c.make = [make = c.make](Command& own) { return map_copy(own, make); };
  if (c.call == "unmap") c.make = [make = c.make](Command& own) { return unmap_copy(own, make); };
}

void hook_separate_memory(cl_icd_dispatch& table) {
  if (!on("separate_memory")) return;
  next = table;
  table.clGetMemObjectInfo = object_info;
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
    return create_as_copy(flags, {static_cast<char*>(host)}, [&](cl_mem_flags passed) {
      return next.clCreateBuffer(context, passed, size, host, error);
    });
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* image, void* host, cl_int* error) {
    return create_as_copy(
        flags, {static_cast<char*>(host), image->image_row_pitch, image->image_slice_pitch},
        [&](cl_mem_flags passed) { return next.clCreateImage(context, passed, format, image, host, error); });
  };
}

}  // namespace faulty
