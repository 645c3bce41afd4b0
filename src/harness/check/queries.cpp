#include "harness/check/queries.hpp"

#include <cstring>

#include "harness/objects/host.hpp"
#include "harness/objects/memory_object.hpp"

namespace clmemtest {
namespace {

// Makes a query whose answer has 4 or 8 bytes, and checks the size that the driver reports for it.
u64 ask(const Case& c, const Mem& mem, cl_uint what, size_t size) {
  u32 answer32 = ~0U;
  u64 answer64 = unlimited;
  void* answer = size == sizeof answer32 ? static_cast<void*>(&answer32) : &answer64;
  size_t reported = 0;
  if (!c.ok()) return 0;
  check(c, what >= CL_IMAGE_FORMAT ? api.clGetImageInfo(mem.handle(), what, size, answer, &reported)
                                   : api.clGetMemObjectInfo(mem.handle(), what, size, answer, &reported));
  c.expect(reported == size, Rule::query_tells_creation, "CL_%s of %s has %zu bytes, not %zu",
           constant_name(what), mem.description().c_str(), reported, size);
  return size == sizeof answer32 ? answer32 : answer64;
}

// If the expected answer is a handle or a pointer, `in_trace` is its name for the trace.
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
  // Some flags may or may not be reported. READ_WRITE is the default, so a driver may add it. For a view the
  // specification promises only the access flags, and the inherited ones only since OpenCL 1.2.
  u64 optional =
      bank_flags(*mem.object->queue->context) | ((flags & kernel_access_flags) == 0 ? CL_MEM_READ_WRITE : 0);
  if (const Object* parent = mem.object->parent) {
    optional |= flags & (host_pointer_flags | CL_MEM_ALLOC_HOST_PTR);
    if (c.device.claimed_version < 120) optional |= flags & parent->flags;
  }
  if (c.ok()) trace("answer %#llx ignoring %#llx", flags, optional);
  c.expect((answer | optional) == (flags | optional), Rule::query_tells_creation, "CL_MEM_FLAGS of %s is %s",
           mem.description().c_str(), flags_text(answer).c_str());
}

void verify_image_queries(const Case& c, const Mem& mem) {
  const Shape& shape = mem.object->shape;
  const bool is_1d_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const bool has_height = shape.type == CL_MEM_OBJECT_IMAGE2D || (shape.has_slices() && !is_1d_array);
  u64 format = 0;
  memcpy(&format, &mem.object->format.id, sizeof format);
  expect_answer(c, mem, CL_IMAGE_FORMAT, sizeof(cl_image_format), format);
  expect_answer(c, mem, CL_IMAGE_ELEMENT_SIZE, sizeof(size_t), mem.object->format.pixel_bytes);
  expect_answer(c, mem, CL_IMAGE_WIDTH, sizeof(size_t), shape.extent.x);
  expect_answer(c, mem, CL_IMAGE_HEIGHT, sizeof(size_t), has_height ? shape.extent.y : 0);
  expect_answer(c, mem, CL_IMAGE_DEPTH, sizeof(size_t),
                shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.extent.z : 0);
  if (c.device.version < 120) return;
  u64 layers = 0;
  if (is_1d_array) layers = shape.extent.y;
  if (shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) layers = shape.extent.z;
  expect_answer(c, mem, CL_IMAGE_ARRAY_SIZE, sizeof(size_t), layers);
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
  // The query came with OpenCL 1.1, but a 1.0 runtime that has sub-buffers has it too. For an image on a
  // buffer, OpenCL 1.2 still allows the answer NULL.
  const u32 version = c.device.claimed_version;
  u32 parent_promised_since = 110;
  if (parent != nullptr) parent_promised_since = mem.is(image_kind) ? 200 : 100;
  if (version >= parent_promised_since)
    expect_handle(c, mem, CL_MEM_ASSOCIATED_MEMOBJECT, parent != nullptr ? parent->handle : nullptr);
  if (mem.is(image_kind)) return verify_image_queries(c, mem);
  expect_answer(c, mem, CL_MEM_SIZE, sizeof(size_t), object.size);
  // Before OpenCL 1.2, the answer is unspecified for a buffer without CL_MEM_USE_HOST_PTR.
  if (version >= 120 || object.host_pointer != nullptr)
    expect_answer(c, mem, CL_MEM_HOST_PTR, sizeof(void*), word_of(object.host_pointer),
                  place_of(object.host_pointer));
  if (version >= 110 || parent != nullptr) expect_answer(c, mem, CL_MEM_OFFSET, sizeof(size_t), object.base);
}

}  // namespace clmemtest
