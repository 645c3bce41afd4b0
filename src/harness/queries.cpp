#include "harness/queries.hpp"

#include <cstring>

namespace clmemtest {
namespace {

using Query = Callback<cl_int(cl_mem, cl_uint, size_t, void*, size_t*)>;
#define QUERY(call) [](auto... arguments) { return api.call(arguments...); }

// Also checks the size that the driver reports. An answer has 4 or 8 bytes.
u64 ask(Test& t, Query query, const Mem& mem, cl_uint what, const char* name, size_t size) {
  const Test::Compound compound(t);
  u32 narrow = ~0U;
  u64 wide = unlimited;
  size_t reported = 0;
  if (!t.call("querying %s of %s", name, mem.name().c_str())) return 0;
  t.check(query(mem.handle(), what, size, size == sizeof narrow ? static_cast<void*>(&narrow) : &wide,
                &reported));
  t.expect(reported == size, "%s of %s has %zu bytes, not %zu", name, mem.description().c_str(), reported,
           size);
  return size == sizeof narrow ? narrow : wide;
}

void expect_answer(Test& t, Query query, const Mem& mem, cl_uint what, const char* name, size_t size,
                   u64 expected) {
  const u64 answer = ask(t, query, mem, what, name, size);
  t.expect(answer == expected, "%s of %s is %#llx, not %#llx", name, mem.description().c_str(), answer,
           expected);
}

#define EXPECT_ANSWER(query, what, Type, expected) \
  expect_answer(t, QUERY(query), mem, what, #what, sizeof(Type), expected)

u64 address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

void verify_flags(Test& t, const Mem& mem) {
  const u64 answer =
      ask(t, QUERY(clGetMemObjectInfo), mem, CL_MEM_FLAGS, "CL_MEM_FLAGS", sizeof(cl_mem_flags));
  const u64 flags = mem.object->flags;
  // READ_WRITE is the default, so a driver may spell it out. Of a view, only the access flags are promised.
  const bool defaulted = (flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) == 0;
  const u64 placement = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  const u64 optional =
      (defaulted ? CL_MEM_READ_WRITE : 0) | (mem.object->parent != nullptr ? flags & placement : 0);
  t.expect((answer | optional) == (flags | optional), "CL_MEM_FLAGS of %s is %s", mem.description().c_str(),
           flags_text(answer).c_str());
}

void verify_image_queries(Test& t, const Mem& mem) {
  const Shape& shape = mem.object->shape;
  const bool row_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const bool has_height = shape.type == CL_MEM_OBJECT_IMAGE2D || (shape.has_slices() && !row_array);
  u64 format = 0;
  memcpy(&format, &mem.object->format.id, sizeof format);
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_FORMAT, cl_image_format, format);
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_ELEMENT_SIZE, size_t, mem.object->format.pixel_bytes);
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_WIDTH, size_t, shape.extent.x);
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_HEIGHT, size_t, has_height ? shape.extent.y : 0);
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_DEPTH, size_t,
                shape.type == CL_MEM_OBJECT_IMAGE3D ? shape.extent.z : 0);
  if (t.device.version < 120) return;
  EXPECT_ANSWER(clGetImageInfo, CL_IMAGE_ARRAY_SIZE, size_t,
                row_array                                   ? shape.extent.y
                : shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? shape.extent.z
                                                            : 0);
}

}  // namespace

void verify_queries(Test& t, const Mem& mem) {
  if (!t.ok()) return;
  const Object& object = *mem.object;
  const Object* parent = object.parent;
  verify_flags(t, mem);
  EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_TYPE, cl_mem_object_type,
                mem.is(Object::image) ? object.shape.type : CL_MEM_OBJECT_BUFFER);
  EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_CONTEXT, void*, address(object.queue->context->handle));
  EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_ASSOCIATED_MEMOBJECT, void*,
                address(parent != nullptr ? parent->handle : nullptr));
  if (mem.is(Object::image)) return verify_image_queries(t, mem);
  EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_SIZE, size_t, object.size);
  // OpenCL 1.1 does not say that the answer is NULL for the other kinds of buffer.
  if (t.device.version >= 120 || object.host_pointer != nullptr) {
    EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_HOST_PTR, void*, address(object.host_pointer));
  }
  EXPECT_ANSWER(clGetMemObjectInfo, CL_MEM_OFFSET, size_t, object.base);
}

}  // namespace clmemtest
