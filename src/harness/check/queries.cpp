#include "harness/check/queries.hpp"

#include <cstring>

#include "harness/objects/host.hpp"
#include "harness/objects/memory_object.hpp"

namespace clmemtest {
namespace {

// Also checks the size that the driver reports. An answer has 4 or 8 bytes.
u64 ask(const Case& c, const Mem& mem, cl_uint what, size_t size) {
  u32 half = ~0U;
  u64 whole = unlimited;
  void* answer = size == sizeof half ? static_cast<void*>(&half) : &whole;
  size_t reported = 0;
  if (!c.ok()) return 0;
  check(c, what >= CL_IMAGE_FORMAT ? api.clGetImageInfo(mem.handle(), what, size, answer, &reported)
                                   : api.clGetMemObjectInfo(mem.handle(), what, size, answer, &reported));
  c.expect(reported == size, Rule::query_tells_creation, "CL_%s of %s has %zu bytes, not %zu",
           constant_name(what), mem.description().c_str(), reported, size);
  return size == sizeof half ? half : whole;
}

// `in_trace` is the expected answer where that is a handle or a pointer.
void expect_answer(const Case& c, const Mem& mem, cl_uint what, size_t size, u64 expected,
                   const Word& in_trace = {}) {
  const u64 answer = ask(c, mem, what, size);
  if (c.ok())
    trace("answer %s",
          expected != 0 && !in_trace.empty() ? in_trace.c_str() : Word("%#llx", expected).c_str());
  c.expect(answer == expected, Rule::query_tells_creation, "CL_%s of %s is %#llx, not %#llx",
           constant_name(what), mem.description().c_str(), answer, expected);
}

void expect_handle(const Case& c, const Mem& mem, cl_uint what, const void* handle) {
  expect_answer(c, mem, what, sizeof handle, word_of(handle), name_of_handle(handle).text());
}

void verify_flags(const Case& c, const Mem& mem) {
  const u64 answer = ask(c, mem, CL_MEM_FLAGS, sizeof(cl_mem_flags));
  const u64 flags = mem.object->flags;
  // READ_WRITE is the default, so a driver may spell it out. Of a view only the access flags are promised,
  // and those that it inherits only from 1.2 on.
  u64 optional =
      bank_flags(*mem.object->queue->context) | ((flags & kernel_access_flags) == 0 ? CL_MEM_READ_WRITE : 0);
  if (const Object* parent = mem.object->parent) {
    optional |= flags & (from_host | CL_MEM_ALLOC_HOST_PTR);
    if (c.device.claimed_version < 120) optional |= flags & parent->flags;
  }
  if (c.ok()) trace("answer %#llx ignoring %#llx", flags, optional);
  c.expect((answer | optional) == (flags | optional), Rule::query_tells_creation, "CL_MEM_FLAGS of %s is %s",
           mem.description().c_str(), flags_text(answer).c_str());
}

void verify_image_queries(const Case& c, const Mem& mem) {
  const Shape& shape = mem.object->shape;
  const bool row_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const bool has_height = shape.type == CL_MEM_OBJECT_IMAGE2D || (shape.has_slices() && !row_array);
  u64 format = 0;
  memcpy(&format, &mem.object->format.id, sizeof format);
  expect_answer(c, mem, CL_IMAGE_FORMAT, sizeof(cl_image_format), format);
  expect_answer(c, mem, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t), mem.object->format.pixel_bytes);
  expect_answer(c, mem, CL_IMAGE_WIDTH, sizeof(size_t), shape.extent.x);
  expect_answer(c, mem, CL_IMAGE_HEIGHT, sizeof(size_t), has_height ? shape.extent.y : 0);
  expect_answer(c, mem, CL_IMAGE_DEPTH, sizeof(size_t),
                shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.extent.z : 0);
  if (c.device.version < 120) return;
  expect_answer(c, mem, CL_IMAGE_ARRAY_SIZE, sizeof(size_t),
                row_array                                   ? shape.extent.y
                : shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape.extent.z
                                                            : 0);
}

}  // namespace

void verify_queries(const Case& c, const Mem& mem) {
  if (!c.ok()) return;
  const Object& object = *mem.object;
  const Object* parent = object.parent;
  verify_flags(c, mem);
  expect_answer(c, mem, CL_MEM_TYPE, sizeof(cl_mem_object_type),
                mem.is(image_kind) ? object.shape.type : CL_MEM_OBJECT_BUFFER);
  expect_handle(c, mem, CL_MEM_CONTEXT, object.queue->context->handle);
  // In 1.2 the answer for an image may be NULL although it has a buffer.
  const u32 version = c.device.claimed_version;
  if (version >= (parent == nullptr ? 110 : mem.is(image_kind) ? 200 : 100))
    expect_handle(c, mem, CL_MEM_ASSOCIATED_MEMOBJECT, parent != nullptr ? parent->handle : nullptr);
  if (mem.is(image_kind)) return verify_image_queries(c, mem);
  expect_answer(c, mem, CL_MEM_SIZE, sizeof(size_t), object.size);
  // Before 1.2 nothing says that the answer is NULL for the other kinds of buffer.
  if (version >= 120 || object.host_pointer != nullptr)
    expect_answer(c, mem, CL_MEM_HOST_PTR, sizeof(void*), word_of(object.host_pointer),
                  place_of(object.host_pointer));
  if (version >= 110 || parent != nullptr) expect_answer(c, mem, CL_MEM_OFFSET, sizeof(size_t), object.base);
}

}  // namespace clmemtest
