// The harness's view of memory. An Object is one allocation together with its expected contents, which every
// command keeps up to date. A Mem is a range of an Object.
#pragma once

#include <atomic>

#include "base/content.hpp"
#include "cl/formats.hpp"
#include "cl/platform.hpp"

namespace clmemtest {

struct Vec3 {
  u64 x = 0;
  u64 y = 0;
  u64 z = 0;

  u64 volume() const { return x * y * z; }
};

// A box of pixels in an image.
struct Box {
  Vec3 origin;
  Vec3 region;
};

// An image's type and size in pixels. The layers of a 1D array count as y, those of a 2D array as z.
struct Shape {
  cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D;
  Vec3 extent;

  bool has_slices() const;
  Word name() const;
};

// Where the rows of a rectangle or an image lie in linear memory: the offset of the first, and the two
// pitches, all in bytes.
struct Layout {
  u64 start = 0;
  u64 row = 0;
  u64 slice = 0;

  u64 at(u64 y, u64 z) const { return start + y * row + z * slice; }
};

// The ways in which data can get into and out of an object.
enum class Path : u8 {
  transfer,  // read and write commands
  map,
  copy,  // a copy on the device, to or from a scratch object
  rect,  // rectangular read and write commands
  kernel,
  direct,  // the host's own loads and stores
  other,   // any path but the one by which the data was written
};

struct Queue {
  cl_command_queue handle = nullptr;
  cl_device_id device = nullptr;
  Context* context = nullptr;
  u64 last_use = 0;            // the value of Resources::clock at its latest command; 0 once it is finished
  u64 dispatch_bytes[2] = {};  // for buffers and for images; see check/sweep.cpp
};

struct Kind;
extern const Kind host_kind, mapping_kind, buffer_kind, image_kind;

struct Object {
  const Kind* kind = nullptr;
  Name name;
  u64 size = 0;
  cl_mem_flags flags = 0;   // including the flags that it inherits
  cl_mem handle = nullptr;  // null unless it is a memory object
  u8* data = nullptr;       // the address of host memory, a mapping, SVM or USM
  int descriptor = -1;      // of a dma-buf
  Queue* queue = nullptr;   // the queue of the Case that created it
  const Bank* bank = nullptr;
  bool live = false;             // not yet released, freed or unmapped
  bool host_accessible = false;  // the host can access `data` without mapping it
  bool in_arena = false;         // it is a block from the arena, with guard bytes
  bool was_mapped = false;
  bool must_be_destroyed = false;         // the case fails if the driver never destroys it
  std::atomic<u32>* destroyed = nullptr;  // counts its destructor callbacks, if one is set
  Path write_path = Path::transfer;       // the path of the latest write
  CallId written_by = CallId::none;       // the latest command that wrote it; a view uses its root's

  // Sub-buffers, images on buffers and mappings are views. `content` then points to the expected contents of
  // the parent, in which the view starts at `base`.
  Object* parent = nullptr;
  Content own_content;
  Content* content = nullptr;
  u64 base = 0;

  u8* host_pointer = nullptr;  // set for CL_MEM_USE_HOST_PTR
  Layout host_layout;          // the pitches of an image's host pointer, or of a mapped image

  Format format;
  Shape shape;
  Box box;  // the pixels that a mapping of an image covers

  u64 row_bytes() const { return shape.extent.x * format.pixel_bytes; }
  // Where the pixels from `origin` on lie in the expected contents, in which an image is tightly packed.
  Layout pixel_layout(const Vec3& origin) const;
};

// A range of bytes in an object.
struct Mem {
  Object* object = nullptr;
  u64 offset = 0;
  u64 size = 0;

  // part() is `bytes` bytes from the offset `from` on, and from() is all but the first `bytes` bytes.
  Mem part(u64 from, u64 bytes) const;
  Mem from(u64 bytes) const;
  Mem whole() const;
  // The whole of the object that owns the memory: the outermost parent of a view, or else this object.
  Mem root() const;

  bool is(const Kind& kind) const { return object->kind == &kind; }
  const Kind& kind() const { return *object->kind; }
  // Whether OpenCL calls take it as a host pointer.
  bool on_host() const { return is(host_kind) || is(mapping_kind); }
  bool has_flag(cl_mem_flags any) const { return (object->flags & any) != 0; }
  cl_mem handle() const { return object->handle; }
  u8* pointer() const { return object->data == nullptr ? nullptr : object->data + offset; }
  // The offset of the range in the expected contents.
  u64 position() const { return object->base + offset; }

  // The name in messages and traces, such as "buffer3+16".
  Word name() const;
  // The whole object with its details, such as "buffer3 (4096 bytes, READ_ONLY)".
  Phrase description() const;
};

// The source or the destination of a rectangle or image command. The origin counts bytes, rows and slices, or
// pixels in an image.
struct Window {
  Mem mem;
  Vec3 origin = {};
  u64 row_pitch = 0;
  u64 slice_pitch = 0;

  // Where the rows of `region`, whose x counts bytes, lie in the expected contents. As in OpenCL, a pitch of
  // 0 means tightly packed.
  Layout layout(const Vec3& region) const;
};

// The pixels that a range of an image covers. The range must be a box: whole slices, whole rows of one slice,
// or a part of one row.
Box box_of(const Mem& image);
// The longest prefix of `mem` that has at most `limit` bytes and, if `mem` is in an image, is a box.
Mem first_piece(const Mem& mem, u64 limit);

Word vec_text(const Vec3& v);

}  // namespace clmemtest
