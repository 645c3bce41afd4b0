#include "harness/create.hpp"

#include "harness/mapping.hpp"
#include "harness/routes.hpp"
#include "harness/tracking.hpp"

namespace clmemtest {
namespace {

constexpr u64 page = 4 * KiB;
constexpr size_t guard_size = 256;
constexpr Source guard{{Pattern::random, 0x6a09e667, 0xbb67ae85, {}}};
constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

cl_mem_flags inherited(cl_mem_flags flags, cl_mem_flags parent) {
  if ((flags & kernel_access) != 0) parent &= ~kernel_access;
  if ((flags & host_access) != 0) parent &= ~host_access;
  return flags | parent;
}

// Takes over the handle even where the call was to fail.
bool adopt(Test& t, const Mem& mem, cl_mem handle, cl_int error, cl_int refusal) {
  mem.object->handle = handle;
  mem.object->live = handle != nullptr && error == CL_SUCCESS;
  const bool created = t.check(error, refusal);
  if (t.ok() && created != (handle != nullptr)) {
    t.fail("%s returned %s with %s", t.session.pulse.call, error_text(error).c_str(),
           created ? "no object" : "an object");
  }
  if (mem.object->live && mem.has_flag(CL_MEM_USE_HOST_PTR) && mem.object->parent == nullptr) watch(t, mem);
  return created && t.ok();
}

// From here on the host memory is the driver's, or has nothing more to do with the object.
void hand_over(Test& t, const Mem& mem, const Mem& pointer) {
  if (!mem.has_flag(CL_MEM_USE_HOST_PTR)) return store(t, pointer);
  mem.object->host_pointer = pointer.pointer();
  forget(t, pointer);
}

cl_mem call_create_image(Test& t, const Mem& mem, cl_mem_flags flags, const Window& source,
                         Creation::Call call, cl_int& error) {
  const Shape& shape = mem.object->shape;
  const cl_image_format* format = &mem.object->format.id;
  const bool row_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  cl_image_desc desc = {};
  desc.image_type = shape.type;
  desc.image_width = t.narrow(shape.extent.x);
  desc.image_height = row_array ? 0 : t.narrow(shape.extent.y);
  desc.image_depth = shape.type == CL_MEM_OBJECT_IMAGE3D ? t.narrow(shape.extent.z) : 0;
  desc.image_array_size = t.narrow(row_array                                   ? shape.extent.y
                                   : shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape.extent.z
                                                                               : 0);
  desc.image_row_pitch = t.narrow(source.row_pitch);
  desc.image_slice_pitch = t.narrow(source.slice_pitch);
  desc.buffer = source.mem.object != nullptr ? source.mem.handle() : nullptr;
  void* pointer = source.mem.object != nullptr ? source.mem.pointer() : nullptr;
  cl_context context = t.queue->context->handle;
  if (call == Creation::with_properties)
    return api.clCreateImageWithProperties(context, nullptr, flags, format, &desc, pointer, &error);
  if (call == Creation::usual && t.device.version >= 120)
    return api.clCreateImage(context, flags, format, &desc, pointer, &error);
  if (shape.type == CL_MEM_OBJECT_IMAGE2D) {
    return api.clCreateImage2D(context, flags, format, desc.image_width, desc.image_height,
                               desc.image_row_pitch, pointer, &error);
  }
  return api.clCreateImage3D(context, flags, format, desc.image_width, desc.image_height, desc.image_depth,
                             desc.image_row_pitch, desc.image_slice_pitch, pointer, &error);
}

Mem stored(Test& t, const Mem& mem) {
  store(t, mem);
  return mem;
}

}  // namespace

Mem blank_host(Test& t, u64 size, u64 skew) {
  const Mem mem = add_object(t, Object::host, size, 0);
  if (!t.ok()) return mem;
  u8* block = t.session.arena.take(page + skew + size + guard_size, page);
  if (block == nullptr) {
    t.fail("the arena of %s has no room for another %s; raise --arena",
           size_text(t.session.arena.size()).c_str(), size_text(size).c_str());
    return mem;
  }
  mem.object->data = block + page + skew;
  mem.object->in_arena = true;
  for (u8* side : {mem.pointer() - guard_size, mem.pointer() + size}) guard.generate({side, guard_size});
  return mem;
}

Mem host(Test& t, u64 size, u64 skew, Mask mask) {
  const Mem mem = blank_host(t, size, skew);
  store(t, mem, Route::direct, {t.fresh(mask)});
  return mem;
}

u64 largest_host(const Test& t) {
  return t.session.arena.left() - min(t.session.arena.left(), 2 * t.chunk() + 8 * page);
}

void check_guards(Test& t, const Mem& mem) {
  if (!mem.object->in_arena) return;
  const Mismatch before = compare(guard, 0, {mem.object->data - guard_size, guard_size});
  const Mismatch after = compare(guard, 0, {mem.object->data + mem.object->size, guard_size});
  if (before.wrong + after.wrong == 0) return;
  t.fail("the driver wrote outside %s: %llu guard bytes before it and %llu after it changed",
         mem.description().c_str(), before.wrong, after.wrong);
}

Mem create_buffer(Test& t, u64 size, cl_mem_flags flags, const Mem& pointer, Creation creation) {
  const Mem mem = add_object(t, Object::buffer, size, flags);
  void* data = pointer.object != nullptr ? pointer.pointer() : nullptr;
  const size_t bytes = t.narrow(size);
  const bool plain = creation.call != Creation::with_properties;
  if (!t.call("%s = clCreateBuffer%s(%s, %llu bytes, %s)", mem.name().c_str(), plain ? "" : "WithProperties",
              flags_text(flags).c_str(), size, data != nullptr ? pointer.name().c_str() : "NULL")) {
    return mem;
  }
  cl_int error = CL_SUCCESS;
  cl_context context = t.queue->context->handle;
  cl_mem handle = plain ? api.clCreateBuffer(context, flags, bytes, data, &error)
                        : api.clCreateBufferWithProperties(context, nullptr, flags, bytes, data, &error);
  if (!adopt(t, mem, handle, error, creation.refusal) || data == nullptr) return mem;
  track_copy(t, mem, pointer.part(0, size));
  hand_over(t, mem, pointer.part(0, size));
  return mem;
}

Mem blank_buffer(Test& t, u64 size, cl_mem_flags flags) { return create_buffer(t, size, flags, {}); }

Mem buffer(Test& t, u64 size, cl_mem_flags flags) {
  return (flags & from_host) != 0 ? create_buffer(t, size, flags, host(t, size))
                                  : stored(t, blank_buffer(t, size, flags));
}

Mem sub_buffer(Test& t, const Mem& part, cl_mem_flags flags, cl_int refusal) {
  const Mem mem = add_view(t, Object::buffer, part, inherited(flags, part.object->flags));
  const cl_buffer_region region{t.narrow(part.offset), t.narrow(part.size)};
  if (!t.call("%s = clCreateSubBuffer(%s, %llu bytes, %s)", mem.name().c_str(), part.name().c_str(),
              part.size, flags_text(flags).c_str())) {
    return mem;
  }
  cl_int error = CL_SUCCESS;
  cl_mem handle = api.clCreateSubBuffer(part.handle(), flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  if (adopt(t, mem, handle, error, refusal) && part.object->host_pointer != nullptr) {
    mem.object->host_pointer = part.object->host_pointer + part.offset;
  }
  return mem;
}

Mem pinned_host(Test& t, u64 size) {
  return map(t, blank_buffer(t, size, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR), CL_MAP_READ | CL_MAP_WRITE);
}

Formats image_formats(Test& t, cl_mem_object_type type, cl_mem_flags access) {
  cl_image_format listed[400] = {};
  cl_uint count = 0;
  Formats formats;
  if (!t.call("clGetSupportedImageFormats") ||
      !t.check(
          api.clGetSupportedImageFormats(t.context.handle, access, type, count_of(listed), listed, &count))) {
    return formats;
  }
  Line unknown;
  for (const cl_image_format& id : Span(listed, min(count, count_of(listed)))) {
    const Format format = format_of(id.image_channel_order, id.image_channel_data_type);
    if (format.pixel_bytes == 0 || !formats.try_add(format)) unknown.add(" %s", format.name().c_str());
  }
  if (!unknown.empty()) t.note("left out, as the core specification gives no layout:%s", unknown.c_str());
  return formats;
}

Mem create_image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags, const Window& source,
                 Creation creation) {
  const u64 size = shape.extent.volume() * format.pixel_bytes;
  const bool given = source.mem.object != nullptr;
  const bool view = given && source.mem.is(Object::buffer);
  const Mem mem =
      view ? add_view(t, Object::image, source.mem.part(0, size), inherited(flags, source.mem.object->flags))
           : add_object(t, Object::image, size, flags);
  mem.object->format = format;
  mem.object->shape = shape;
  if (!t.call("%s = clCreateImage(%s, %s, %s, %s)", mem.name().c_str(), flags_text(flags).c_str(),
              format.name().c_str(), shape.name().c_str(), given ? source.name().c_str() : "NULL")) {
    return mem;
  }
  cl_int error = CL_SUCCESS;
  cl_mem handle = call_create_image(t, mem, flags, source, creation.call, error);
  if (!adopt(t, mem, handle, error, creation.refusal) || !given || view) return mem;
  track_pixels(t, {mem}, source, shape.extent);
  mem.object->host_layout = host_layout(source, *mem.object, shape.extent);
  mem.object->host_layout.start = 0;
  hand_over(t, mem, source.mem);
  return mem;
}

Mem blank_image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags) {
  if (shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return create_image(t, format, shape, flags, {});
  return create_image(t, format, shape, flags & kernel_access,
                      {blank_buffer(t, shape.extent.x * format.pixel_bytes, flags)});
}

Mem image(Test& t, const Format& format, const Shape& shape, cl_mem_flags flags) {
  if ((flags & from_host) == 0) return stored(t, blank_image(t, format, shape, flags));
  const Mem pixels = host(t, shape.extent.volume() * format.pixel_bytes, 0, format.mask());
  if (shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return create_image(t, format, shape, flags, {pixels});
  return create_image(t, format, shape, flags & kernel_access,
                      {create_buffer(t, pixels.size, flags, pixels)});
}

Mem blank_svm(Test& t, u64 size, cl_mem_flags flags, u32 alignment) {
  const Mem mem = add_object(t, Object::svm, size, flags);
  const size_t bytes = t.narrow(size);
  if (!t.call("%s = clSVMAlloc(%s, %llu bytes, alignment %u)", mem.name().c_str(), flags_text(flags).c_str(),
              size, alignment))
    return mem;
  mem.object->data = static_cast<u8*>(api.clSVMAlloc(t.queue->context->handle, flags, bytes, alignment));
  mem.object->live = t.check(mem.object->data != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return mem;
}

Mem svm(Test& t, u64 size, Feature grain) {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (grain == svm_coarse ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER);
  if (grain != svm_system) return stored(t, blank_svm(t, size, flags));
  const Mem mem = host(t, size);
  mem.object->kind = Object::svm;
  mem.object->flags = flags;
  return mem;
}

Mem twin(Test& t, const Mem& mem) {
  if (mem.is(Object::image)) return image(t, mem.object->format, mem.object->shape);
  return mem.is(Object::svm) ? svm(t, mem.size, svm_coarse) : buffer(t, mem.size);
}

}  // namespace clmemtest
