#include "harness/objects/image.hpp"

#include <cstring>

#include "harness/objects/buffer.hpp"
#include "harness/objects/contents.hpp"

namespace clmemtest {
namespace {

constexpr size_t most_formats = 400;

using ListedFormats = Span<cl_image_format>;

ListedFormats list_formats(const Context& context, cl_mem_object_type type, cl_mem_flags access,
                           ListedFormats storage) {
  cl_uint count = 0;
  if (api.clGetSupportedImageFormats(context.handle, access, type, storage.size(), storage.begin(), &count) !=
      CL_SUCCESS)
    count = 0;
  return {storage.begin(), narrow(min(count, storage.size()))};
}

bool lists(ListedFormats listed, const Format& format) {
  bool found = false;
  for (const cl_image_format& id : listed) found = found || memcmp(&id, &format.id, sizeof id) == 0;
  return found;
}

cl_image_desc description_of(const Shape& shape, const Window& source) {
  const bool is_1d_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  cl_image_desc desc = {};
  desc.image_type = shape.type;
  desc.image_width = narrow(shape.extent.x);
  desc.image_height = is_1d_array ? 0 : narrow(shape.extent.y);
  desc.image_depth = shape.type == CL_MEM_OBJECT_IMAGE3D ? narrow(shape.extent.z) : 0;
  if (is_1d_array) desc.image_array_size = narrow(shape.extent.y);
  if (shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) desc.image_array_size = narrow(shape.extent.z);
  desc.image_row_pitch = narrow(source.row_pitch);
  desc.image_slice_pitch = narrow(source.slice_pitch);
  desc.buffer = source.mem.object != nullptr ? source.mem.handle() : nullptr;
  return desc;
}

cl_mem call_create(const Case& c, const Object& image, cl_mem_flags flags, const Window& source,
                   const Creation& creation, cl_int* error) {
  const cl_image_format* format = &image.format.id;
  const cl_image_desc desc = description_of(image.shape, source);
  void* pointer = source.mem.object != nullptr ? source.mem.pointer() : nullptr;
  cl_context context = c.queue->context->handle;
  if (creation.call == Creation::with_properties)
    return api.clCreateImageWithProperties(context, creation.properties, flags, format, &desc, pointer,
                                           error);
  if (creation.call == Creation::usual && c.device.version >= 120)
    return api.clCreateImage(context, flags, format, &desc, pointer, error);
  if (desc.image_type == CL_MEM_OBJECT_IMAGE2D) {
    return api.clCreateImage2D(context, flags, format, desc.image_width, desc.image_height,
                               desc.image_row_pitch, pointer, error);
  }
  return api.clCreateImage3D(context, flags, format, desc.image_width, desc.image_height, desc.image_depth,
                             desc.image_row_pitch, desc.image_slice_pitch, pointer, error);
}

Window window_of(const Mem& mem) {
  return mem.is(image_kind) ? Window{mem.whole(), box_of(mem).origin} : Window{mem};
}

cl_int copy(const Command& command, const Mem& to, const Mem& from) {
  return enqueue_pixels(command, window_of(to), window_of(from),
                        box_of(to.is(image_kind) ? to.part(0, from.size) : from).region);
}

// Maps the pixels of `mapping.box`, and sets the mapping's pointer and pitches.
cl_int map(const Command& command, const Mem& image, Object& mapping) {
  cl_int error = CL_SUCCESS;
  size_t row = 0;
  size_t slice = 0;
  const size_t* origin = command.keep_argument(mapping.box.origin);
  mapping.data =
      static_cast<u8*>(api.clEnqueueMapImage(command.queue, image.handle(), command.blocks, mapping.flags,
                                             origin, command.keep_argument(mapping.box.region), &row, &slice,
                                             command.wait_count, command.waits, command.event, &error));
  mapping.host_layout = {0, image.object->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice : row, slice};
  return error;
}

}  // namespace

// There is no `fill`: an image is filled with a colour, by fill_pixels().
constexpr Kind image_kind = [] {
  Kind kind{"image"};
  kind.scratch = [](const Case& c, u64 size) { return blank_buffer(c, size); };
  kind.similar_object = [](const Case& c, const Mem& mem) {
    return blank_image(c, mem.object->format, mem.object->shape);
  };
  kind.release = release_memory_object;
  kind.copy = copy;
  kind.migrate = migrate_memory_objects;
  kind.map = map;
  kind.unmap = unmap_memory_object;
  kind.bind = bind_memory_object;
  return kind;
}();

Mem create_image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags,
                 const Window& source, const Creation& creation) {
  // Only a custom device may lack the required formats that tests rely on.
  if (c.ok() && c.device.custom &&
      !lists_format(c.test.context, shape.type, flags & kernel_access_flags, format))
    c.skip("the device does not list the format %s", format.name().c_str());
  const u64 size = shape.extent.volume() * format.pixel_bytes;
  const bool given = source.mem.object != nullptr;
  const bool view = given && source.mem.is(buffer_kind);
  const Mem mem =
      view ? add_view(c, image_kind, source.mem.part(0, size), inherited(flags, source.mem.object->flags))
           : add_object(c, image_kind, size, flags);
  mem.object->format = format;
  mem.object->shape = shape;
  const bool created = create_memory_object(c, mem, creation.refusal, [&](cl_int* error) {
    return call_create(c, *mem.object, flags, source, creation, error);
  });
  if (!created || view) return mem;
  if (given) {
    c.verdict.suspect = CallId::clCreateImage;
    track_pixels(c, {mem}, source, shape.extent);
    mem.object->host_layout = host_layout(source, *mem.object, shape.extent);
    mem.object->host_layout.start = 0;
    track_host_pointer(c, mem, source.mem);
  }
  if (c.device.keeps_host_copy && !creation.untouched) make_resident(c, mem);
  return mem;
}

Mem blank_image(const Case& c, const Format& format, const Shape& shape, cl_mem_flags flags) {
  if (shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return create_image(c, format, shape, flags, {});
  return create_image(c, format, shape, flags & kernel_access_flags,
                      {blank_buffer(c, shape.extent.x * format.pixel_bytes, flags)});
}

bool lists_format(const Context& context, cl_mem_object_type type, cl_mem_flags access,
                  const Format& format) {
  cl_image_format storage[most_formats];
  return lists(list_formats(context, type, access, storage), format);
}

void for_each_image_format(Test& test, cl_mem_object_type type, cl_mem_flags access,
                           Callback<void(const Format&)> visit) {
  if (test.listing()) return for_each_known_format(visit);
  cl_image_format storage[most_formats];
  const ListedFormats listed = list_formats(test.context, type, access, storage);
  Line unknown;
  for (const cl_image_format& id : listed) {
    const Format format = format_of(id.image_channel_order, id.image_channel_data_type);
    if (format.pixel_bytes == 0) unknown.add(" %s", format.name().c_str());
  }
  if (!unknown.empty()) test.note("left out, as the core specification gives no layout:%s", unknown.c_str());
  if (listed.size() == 0) test.skip_reason = Line("the device lists no format for this image type");
  if (last_call().error != CL_SUCCESS)
    test.refusal = Line("%s returned %s", last_call().text, error_text(last_call().error).c_str());
  for_each_known_format([&](const Format& format) {
    if (lists(listed, format)) visit(format);
  });
}

cl_int enqueue_pixels(const Command& command, const Window& to, const Window& from, const Vec3& region) {
  const size_t* to_origin = command.keep_argument(to.origin);
  const size_t* from_origin = command.keep_argument(from.origin);
  const size_t* size = command.keep_argument(region);
  cl_mem target = to.mem.handle();
  cl_mem source = from.mem.handle();
  if (from.mem.on_host()) {
    return command.enqueue(api.clEnqueueWriteImage, target, command.blocks, to_origin, size,
                           narrow(from.row_pitch), narrow(from.slice_pitch), from.mem.pointer());
  }
  if (to.mem.on_host()) {
    return command.enqueue(api.clEnqueueReadImage, source, command.blocks, from_origin, size,
                           narrow(to.row_pitch), narrow(to.slice_pitch), to.mem.pointer());
  }
  if (!from.mem.is(image_kind)) {
    return command.enqueue_or_record(api.clEnqueueCopyBufferToImage, api.clCommandCopyBufferToImageKHR,
                                     source, target, narrow(from.mem.offset), to_origin, size);
  }
  if (!to.mem.is(image_kind)) {
    return command.enqueue_or_record(api.clEnqueueCopyImageToBuffer, api.clCommandCopyImageToBufferKHR,
                                     source, target, from_origin, size, narrow(to.mem.offset));
  }
  return command.enqueue_or_record(api.clEnqueueCopyImage, api.clCommandCopyImageKHR, source, target,
                                   from_origin, to_origin, size);
}

}  // namespace clmemtest
