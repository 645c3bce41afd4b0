// Checked memory. Every object knows what it should hold, and every command keeps that up to date.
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

// Pixels of an image.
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

// Where rows lie in linear memory, in bytes.
struct Layout {
  u64 start = 0;
  u64 row = 0;
  u64 slice = 0;

  u64 at(u64 y, u64 z) const { return start + y * row + z * slice; }
};

// The ways into and out of an object.
enum class Path : u8 {
  transfer,  // read and write
  map,
  copy,  // on the device, through a scratch buffer
  rect,
  kernel,
  direct,  // the host's own loads and stores
  other,   // any but the one by which the data came
};

struct Queue {
  cl_command_queue handle = nullptr;
  cl_device_id device = nullptr;
  Context* context = nullptr;
  u64 last_use = 0;  // on the clock of the resources
  u64 pace[2] = {};  // bytes per dispatch, for buffers and for images
};

struct Kind;
extern const Kind host_kind, mapping_kind, buffer_kind, image_kind;

struct Object {
  const Kind* kind = nullptr;
  Name name;
  u64 size = 0;
  cl_mem_flags flags = 0;  // with those that it inherits
  cl_mem handle = nullptr;
  u8* data = nullptr;
  int descriptor = -1;     // of a dma-buf
  Queue* queue = nullptr;  // the one that it was made on
  const Bank* bank = nullptr;
  bool live = false;          // not yet released, freed or unmapped
  bool host_reaches = false;  // with loads and stores of its own, and no map
  bool in_arena = false;      // between guard bytes
  bool was_mapped = false;
  bool must_be_destroyed = false;  // the case fails if the driver never destroys it
  std::atomic<u32>* destroyed = nullptr;
  Path write_path = Path::transfer;
  CallId written_by = CallId::none;  // kept by the outermost object

  // Sub-buffers, buffer images and mappings are views: they share their parent's content, from `base` on.
  Object* parent = nullptr;
  Content own_content;
  Content* content = nullptr;
  u64 base = 0;

  u8* host_pointer = nullptr;  // of CL_MEM_USE_HOST_PTR
  Layout host_layout;          // of that pointer for an image, and of a mapped image

  Format format;
  Shape shape;
  Box box;  // of a mapped image

  u64 row_bytes() const { return shape.extent.x * format.pixel_bytes; }
  // In the content, an image's pixels lie packed.
  Layout pixel_layout(const Vec3& origin) const;
};

// A range of bytes in an object.
struct Mem {
  Object* object = nullptr;
  u64 offset = 0;
  u64 size = 0;

  Mem part(u64 from, u64 bytes) const;
  Mem from(u64 bytes) const;
  Mem whole() const;
  // The whole of the outermost object that this is a view of.
  Mem root() const;

  bool is(const Kind& kind) const { return object->kind == &kind; }
  const Kind& kind() const { return *object->kind; }
  // Whether OpenCL calls take it as a host pointer.
  bool on_host() const { return is(host_kind) || is(mapping_kind); }
  bool has_flag(cl_mem_flags any) const { return (object->flags & any) != 0; }
  cl_mem handle() const { return object->handle; }
  u8* pointer() const { return object->data == nullptr ? nullptr : object->data + offset; }
  u64 position() const { return object->base + offset; }

  // "buffer3+16".
  Word name() const;
  // "buffer3 (4 KiB, READ_ONLY)".
  Phrase description() const;
};

// One side of a rect or image command. The origin counts bytes, rows and slices; in an image, pixels.
struct Window {
  Mem mem;
  Vec3 origin = {};
  u64 row_pitch = 0;
  u64 slice_pitch = 0;

  // `region` counts bytes along x. Pitches of 0 mean packed.
  Layout layout(const Vec3& region) const;
};

// The part of an image that a range of its packed bytes covers: whole slices, whole rows or part of a row.
Box box_of(const Mem& image);
// The longest start of `mem` that has at most `limit` bytes and, in an image, is a box.
Mem first_piece(const Mem& mem, u64 limit);

Word vec_text(const Vec3& v);

}  // namespace clmemtest
