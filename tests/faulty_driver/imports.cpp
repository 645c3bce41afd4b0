// cl_khr_external_memory_dma_buf, cl_arm_import_memory and cl_qcom_dmabuf_host_ptr, with the switch
// `imports`.
//
// For Khronos's the device is not coherent: it has a copy, which an acquire fills and a release writes back.
// For Arm's it uses the memory itself, but a copy of a dma-buf unless consistency with the host is asked for.
// With arm_1_0 there is no such request, and only kernels may use the memory. With unreported_dma_buf only
// the list of handle types shows that dma-bufs can be imported, as on Intel's GPUs.
// For Qualcomm's, a buffer with the write-back policy is a copy that only maps and unmaps bring up to date.
//
//   acquire:MISTAKE, release:MISTAKE   those of any command, and
//     first_only      only the first of the list is moved
//     once            only an object's first is carried out
//   acquire:at_enqueue                 it takes the data at the call
//   import:MISTAKE
//     cannot_map      correct: CL_OUT_OF_RESOURCES, as without an IOMMU
//     copies          Arm's or Qualcomm's import is a copy
//     page_aligned_down, pitch_dropped, whole_pages_written, unchecked
//     borrows         it holds no reference, and has other memory once the program has closed its descriptor
//     leaks_descriptor, leaks_mapping, closes_twice, takes_descriptor
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "command.hpp"

namespace faulty {
namespace {

constexpr cl_mem_flags placements = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr size_t page = 4 * KiB;

struct Import {
  enum { khr, arm, qcom } by = khr;
  int descriptor = -1;  // this driver's to close
  char* data = nullptr;
  size_t mapped = 0;
  size_t row_pitch = 0;
  size_t acquires = 0;
  size_t releases = 0;
};
std::map<cl_mem, Import> imports;
cl_icd_dispatch next;

cl_mem refuse(cl_int* error, cl_int code) {
  *error = code;
  return nullptr;
}

cl_int map_dma_buf(int descriptor, size_t size, Import& import) {
  const off_t room = lseek(descriptor, 0, SEEK_END);
  if (room < 0) return CL_INVALID_PROPERTY;
  if (size == 0 || (size > static_cast<size_t>(room) && !on("import:unchecked")))
    return CL_INVALID_BUFFER_SIZE;
  if (on("import:cannot_map")) return CL_OUT_OF_RESOURCES;
  void* data = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (data == MAP_FAILED) return CL_INVALID_PROPERTY;
  import.data = static_cast<char*>(data);
  import.mapped = room;
  return CL_SUCCESS;
}

void CL_CALLBACK close_import(cl_mem mem, void* /*data*/) {
  const Guard guard(lock);
  const Import import = imports[mem];
  imports.erase(mem);
  if (import.mapped != 0 && !on("import:leaks_mapping")) munmap(import.data, import.mapped);
  if (import.descriptor >= 0 && !on("import:leaks_descriptor")) close(import.descriptor);
}

cl_mem register_import(cl_mem mem, const Import& import) {
  if (mem == nullptr) {
    if (import.mapped != 0) munmap(import.data, import.mapped);
    return nullptr;
  }
  if (on("import:closes_twice")) close(import.descriptor);
  real.clSetMemObjectDestructorCallback(mem, close_import, nullptr);
  const Guard guard(lock);
  imports[mem] = import;
  return mem;
}

bool is_import(const cl_mem_properties* properties) {
  return properties != nullptr && properties[0] == ext::handle_dma_buf;
}

cl_int open_handle(const cl_mem_properties* properties, cl_mem_flags flags, const void* pointer, size_t size,
                   Import& import) {
  if (properties[2] != 0) return CL_INVALID_PROPERTY;
  if ((flags & placements) != 0 && !on("import:unchecked")) return CL_INVALID_VALUE;
  if (pointer != nullptr) return CL_INVALID_HOST_PTR;
  import.descriptor = static_cast<int>(properties[1]);
  return map_dma_buf(import.descriptor, size, import);
}

cl_mem CL_API_CALL create_buffer(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                 size_t size, void* pointer, cl_int* error) {
  if (!is_import(properties))
    return next.clCreateBufferWithProperties(context, properties, flags, size, pointer, error);
  Import import;
  if (const cl_int code = open_handle(properties, flags, pointer, size, import)) return refuse(error, code);
  if (on("import:whole_pages_written")) size = import.mapped;
  return register_import(next.clCreateBuffer(context, flags, size, nullptr, error), import);
}

cl_mem CL_API_CALL create_image(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                const cl_image_format* format, const cl_image_desc* given, void* pointer,
                                cl_int* error) {
  if (!is_import(properties))
    return next.clCreateImageWithProperties(context, properties, flags, format, given, pointer, error);
  Import import;
  if (const cl_int code =
          open_handle(properties, flags, pointer, given->image_row_pitch * given->image_height, import))
    return refuse(error, code);
  cl_image_desc desc = *given;
  desc.image_row_pitch = 0;
  import.row_pitch = on("import:pitch_dropped") ? 0 : given->image_row_pitch;
  return register_import(next.clCreateImage(context, flags, format, &desc, nullptr, error), import);
}

// The driver below never releases the buffer of a 2D image.
cl_mem CL_API_CALL create_image_on_buffer(cl_context context, cl_mem_flags flags,
                                          const cl_image_format* format, const cl_image_desc* desc,
                                          void* pointer, cl_int* error) {
  cl_mem image = next.clCreateImage(context, flags, format, desc, pointer, error);
  const auto release = [](cl_mem, void* buffer) { real.clReleaseMemObject(static_cast<cl_mem>(buffer)); };
  const Guard guard(lock);
  if (image != nullptr && imports.count(desc->buffer) != 0)
    real.clSetMemObjectDestructorCallback(image, release, desc->buffer);
  return image;
}

ino_t file_of(int descriptor) {
  struct stat facts = {};
  return fstat(descriptor, &facts) == 0 ? facts.st_ino : 0;
}

// The program's descriptor is older than the one that it gave, so its number is lower.
bool program_has_closed(const Import& import) {
  std::set<int> own;
  const Guard guard(lock);
  for (const auto& entry : imports) own.insert(entry.second.descriptor);
  for (int other = 0; other < import.descriptor; ++other) {
    if (own.count(other) == 0 && file_of(other) == file_of(import.descriptor)) return false;
  }
  return true;
}

cl_int move(const Command& c, cl_mem mem, const Import& import, cl_event* done) {
  const bool acquires = c.call == "acquire";
  const size_t size = mem_info<size_t>(mem, CL_MEM_SIZE);
  char* data = import.data;
  // Never freed, since the command may use it at any time.
  if (on("acquire:at_enqueue") && acquires) data = static_cast<char*>(memcpy(new char[size], data, size));
  if (on("import:borrows") && program_has_closed(import)) data = new char[size]();
  if (on("import:whole_pages_written") && !acquires) {
    const char zero = 0;
    real.clEnqueueFillBuffer(c.queue, mem, &zero, 1, size - 16, 16, 0, nullptr, nullptr);
  }
  if (mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER) {
    return acquires ? real.clEnqueueWriteBuffer(c.queue, mem, CL_FALSE, 0, size, data, c.wait_count(),
                                                c.wait_list(), done)
                    : real.clEnqueueReadBuffer(c.queue, mem, CL_FALSE, 0, size, data, c.wait_count(),
                                               c.wait_list(), done);
  }
  const size_t origin[3] = {};
  const size_t region[] = {image_info(mem, CL_IMAGE_WIDTH), image_info(mem, CL_IMAGE_HEIGHT), 1};
  return acquires ? real.clEnqueueWriteImage(c.queue, mem, CL_FALSE, origin, region, import.row_pitch, 0,
                                             data, c.wait_count(), c.wait_list(), done)
                  : real.clEnqueueReadImage(c.queue, mem, CL_FALSE, origin, region, import.row_pitch, 0, data,
                                            c.wait_count(), c.wait_list(), done);
}

// Each move waits for the one before, and a marker for the last.
cl_int move_all(Command& c) {
  for (cl_mem mem : c.list) {
    Import import;
    size_t earlier = 0;
    {
      const Guard guard(lock);
      import = imports[mem];
      earlier = (c.call == "acquire" ? imports[mem].acquires : imports[mem].releases)++;
    }
    if ((earlier != 0 && on(c.call + ":once")) || (mem != c.list[0] && on(c.call + ":first_only"))) continue;
    cl_event done = nullptr;
    if (const cl_int error = move(c, mem, import, &done)) return error;
    c.waits = {done};
    c.own_events.emplace_back(done, real.clReleaseEvent);
  }
  return skip(c);
}

template <bool acquires>
cl_int acquire_or_release(cl_command_queue queue, cl_uint length, const cl_mem* list, cl_uint count,
                          const cl_event* waits, cl_event* event) {
  if ((length == 0) != (list == nullptr)) return CL_INVALID_VALUE;
  if ((count == 0) != (waits == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  Command command{acquires ? "acquire" : "release", queue};
  command.list.assign(list, list + length);
  for (cl_mem mem : command.list) {
    const Guard guard(lock);
    if (imports.count(mem) == 0 || imports[mem].by != Import::khr) return CL_INVALID_MEM_OBJECT;
  }
  command.waits.assign(waits, waits + count);
  command.event = event;
  command.make = move_all;
  return submit(command);
}

cl_mem import_memory(cl_context context, cl_mem_flags flags, const intptr_t* properties, void* memory,
                     size_t size, cl_int* error) {
  constexpr intptr_t type_host = 0x40b3;
  intptr_t type = type_host;
  bool consistent = on("arm_1_0");
  for (; properties != nullptr && properties[0] != 0; properties += 2) {
    const intptr_t value = properties[1];
    if (properties[0] == ext::arm_import_type && (value == type_host || value == ext::arm_type_dma_buf)) {
      type = value;
    } else if (properties[0] == ext::arm_dma_buf_host_consistency && !on("arm_1_0")) {
      consistent = value == CL_TRUE;
    } else {
      return refuse(error, CL_INVALID_PROPERTY);
    }
  }
  if (memory == nullptr || (flags & placements & ~CL_MEM_USE_HOST_PTR) != 0)
    return refuse(error, CL_INVALID_VALUE);
  Import import{Import::arm, -1, static_cast<char*>(memory)};
  if (type == ext::arm_type_dma_buf) {
    const int given = *static_cast<int*>(memory);
    if (const cl_int code = map_dma_buf(given, size, import)) return refuse(error, code);
    import.descriptor = on("import:takes_descriptor") ? given : fcntl(given, F_DUPFD_CLOEXEC, 3);
    size = std::min(size, import.mapped);
  }
  char* start =
      import.data - (on("import:page_aligned_down") ? reinterpret_cast<uintptr_t>(import.data) % page : 0);
  const bool copies = on("import:copies") || (type == ext::arm_type_dma_buf && !consistent);
  flags = (flags & ~placements) | (copies ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR);
  return register_import(next.clCreateBuffer(context, flags, size, start, error), import);
}

constexpr size_t qcom_padding = KiB;
constexpr cl_uint qcom_row_alignment = 96;

// Maps the dma-buf that the host_ptr describes, and turns `flags` into those for the driver below.
cl_int open_external_pointer(cl_mem_flags& flags, const void* pointer, size_t size, Import& import) {
  const auto& given = *static_cast<const ext::DmaBufPointer*>(pointer);
  const bool valid =
      (flags & placements) == CL_MEM_USE_HOST_PTR && given.allocation_type == ext::qcom_dma_buf &&
      (given.cache_policy == ext::qcom_write_back || given.cache_policy == ext::qcom_io_coherent) &&
      given.host_pointer != nullptr;
  if (!valid && !on("import:unchecked")) return CL_INVALID_VALUE;
  if (const cl_int code = map_dma_buf(given.descriptor, size + qcom_padding, import)) return code;
  import.by = Import::qcom;
  import.descriptor =
      on("import:takes_descriptor") ? given.descriptor : fcntl(given.descriptor, F_DUPFD_CLOEXEC, 3);
  flags &= ~(placements | ext::qcom_external_pointer);
  flags |= on("import:copies") ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
  return CL_SUCCESS;
}

cl_mem CL_API_CALL create_qcom_buffer(cl_context context, cl_mem_flags flags, size_t size, void* pointer,
                                      cl_int* error) {
  if ((flags & ext::qcom_external_pointer) == 0)
    return next.clCreateBuffer(context, flags, size, pointer, error);
  Import import;
  if (const cl_int code = open_external_pointer(flags, pointer, size, import)) return refuse(error, code);
  const bool is_cached = static_cast<ext::DmaBufPointer*>(pointer)->cache_policy == ext::qcom_write_back;
  if (is_cached) flags = (flags & ~placements) | CL_MEM_COPY_HOST_PTR;
  cl_mem mem = register_import(next.clCreateBuffer(context, flags, size, import.data, error), import);
  if (mem != nullptr && is_cached) state_of(mem).shadowed = import.data;
  return mem;
}

cl_mem CL_API_CALL create_qcom_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                                     size_t width, size_t height, size_t pitch, void* pointer,
                                     cl_int* error) {
  if ((flags & ext::qcom_external_pointer) == 0)
    return next.clCreateImage2D(context, flags, format, width, height, pitch, pointer, error);
  if (pitch % qcom_row_alignment != 0 && !on("import:unchecked")) return refuse(error, CL_INVALID_VALUE);
  Import import;
  if (const cl_int code = open_external_pointer(flags, pointer, pitch * height, import))
    return refuse(error, code);
  if (on("import:pitch_dropped")) pitch = 0;
  return register_import(
      next.clCreateImage2D(context, flags, format, width, height, pitch, import.data, error), import);
}

// It takes every format for one of the widest.
cl_int qcom_image_info(cl_device_id /*device*/, size_t width, size_t /*height*/,
                       const cl_image_format* /*format*/, cl_uint what, size_t room, void* out,
                       size_t* size) {
  if (what != CL_IMAGE_ROW_PITCH && what != ext::qcom_row_alignment) return CL_INVALID_VALUE;
  const cl_uint value = what == CL_IMAGE_ROW_PITCH
                            ? clmemtest::round_up(width * sizeof(cl_uint4), qcom_row_alignment)
                            : qcom_row_alignment;
  return answer(&value, sizeof value, room, out, size);
}

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info what, size_t room, void* out,
                               size_t* size) {
  if (what == ext::device_import_handles)
    return answer(&ext::handle_dma_buf, sizeof ext::handle_dma_buf, room, out, size);
  if (what == ext::device_qcom_padding) return answer(&qcom_padding, sizeof qcom_padding, room, out, size);
  if (what == ext::device_qcom_page_size) return answer(&page, sizeof page, room, out, size);
  if (what != ext::device_linear_image_handles) return next.clGetDeviceInfo(device, what, room, out, size);
  return answer(&ext::handle_dma_buf, on("tiled_images") ? 0 : sizeof ext::handle_dma_buf, room, out, size);
}

// Khronos's extension needs OpenCL 3.0, whose other calls an older driver below lacks and no import makes.
void complete(cl_icd_dispatch& table) {
#define COMPLETE(name, ...)  \
  if (table.name == nullptr) \
    table.name = reinterpret_cast<decltype(table.name)>(reinterpret_cast<void*>(abort));
  OPENCL_CALLS(COMPLETE)
#undef COMPLETE
}

}  // namespace

bool misuses_import(const Command& c) {
  if (!on("arm_1_0") || c.call == "kernel") return false;
  const Guard guard(lock);
  const auto by_arm = [](cl_mem mem) { return imports.count(mem) != 0 && imports[mem].by == Import::arm; };
  return by_arm(c.to.mem) || by_arm(c.from.mem);
}

void hook_imports(cl_icd_dispatch& table) {
  if (!on("imports")) return;
  next = table;
  for (const char* name :
       {"cl_khr_external_memory", "cl_khr_image2d_from_buffer", "cl_arm_import_memory_host",
        "cl_arm_import_memory_dma_buf", "cl_qcom_ext_host_ptr", "cl_qcom_ext_host_ptr_iocoherent",
        "cl_qcom_dmabuf_host_ptr"})
    offer(name);
  if (!on("unreported_dma_buf")) offer("cl_khr_external_memory_dma_buf");
  offer("cl_arm_import_memory", on("arm_1_0") ? CL_MAKE_VERSION(1, 0, 0) : ext::arm_commands_since);
  table.clGetDeviceInfo = device_info;
  table.clCreateBufferWithProperties = create_buffer;
  table.clCreateImageWithProperties = create_image;
  table.clCreateImage = create_image_on_buffer;
  table.clCreateBuffer = create_qcom_buffer;
  table.clCreateImage2D = create_qcom_image;
  complete(table);
}

void* import_call(const std::string& name) {
  if (!on("imports")) return nullptr;
  if (name == "clEnqueueAcquireExternalMemObjectsKHR")
    return reinterpret_cast<void*>(acquire_or_release<true>);
  if (name == "clEnqueueReleaseExternalMemObjectsKHR")
    return reinterpret_cast<void*>(acquire_or_release<false>);
  if (name == "clGetDeviceImageInfoQCOM") return reinterpret_cast<void*>(qcom_image_info);
  return name == "clImportMemoryARM" ? reinterpret_cast<void*>(import_memory) : nullptr;
}

}  // namespace faulty
