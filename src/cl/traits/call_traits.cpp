#include "cl/traits/call_traits.hpp"

#include <cstring>

#include "cl/extensions.hpp"
#include "cl/formats.hpp"
#include "cl/names.hpp"

namespace clmemtest {
namespace {

using T = Trait;

Traits traits_of_flags(cl_mem_flags flags) {
  // Qualcomm's imports carry CL_MEM_USE_HOST_PTR, but say nothing about ordinary host pointers.
  if ((flags & ext::qcom_external_pointer) != 0) return T::imported;
  Traits traits;
  traits.add_if((flags & CL_MEM_USE_HOST_PTR) != 0, T::use_host_ptr);
  traits.add_if((flags & CL_MEM_ALLOC_HOST_PTR) != 0, T::alloc_host_ptr);
  traits.add_if((flags & CL_MEM_COPY_HOST_PTR) != 0, T::copy_host_ptr);
  traits.add_if(!traits.empty(), T::host_ptr);
  traits.add_if((flags & CL_MEM_READ_ONLY) != 0, T::read_only);
  traits.add_if((flags & CL_MEM_WRITE_ONLY) != 0, T::write_only);
  traits.add_if((flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0,
                T::host_access);
  traits.add_if((flags & ext::memory_immutable) != 0, T::immutable);
  traits.add_if((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0, T::fine_grain);
  return traits;
}

Traits traits_of_map_flags(cl_map_flags flags) {
  Traits traits;
  traits.add_if((flags & CL_MAP_READ) != 0, T::map_read);
  traits.add_if((flags & CL_MAP_WRITE) != 0, T::map_write);
  traits.add_if((flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0, T::map_invalidate);
  return traits;
}

Traits traits_of_format(const cl_image_format& id) {
  const Format format = format_of(id.image_channel_order, id.image_channel_data_type);
  Traits traits;
  traits.add_if(format.encoding == Format::half, T::half_float);
  traits.add_if(format.encoding == Format::single, T::float_channels);
  traits.add_if(format.encoding == Format::unorm || format.encoding == Format::snorm, T::normalized);
  traits.add_if(format.encoding == Format::packed, T::packed);
  traits.add_if(id.image_channel_order == CL_DEPTH, T::depth);
  traits.add_if(format.channels == 1, T::one_channel);
  traits.add_if((format.lanes & 3) != 0, T::reordered_channels);
  traits.add_if(format.pixel_bytes > 1, T::wide_pixel);
  return traits;
}

Traits traits_of_description(const cl_image_desc& description) {
  Traits traits;
  traits.add_if(description.image_type == CL_MEM_OBJECT_IMAGE1D, T::image_1d);
  traits.add_if(description.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY, T::image_1d_array);
  traits.add_if(description.image_type == CL_MEM_OBJECT_IMAGE2D, T::image_2d);
  traits.add_if(description.image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY, T::image_2d_array);
  traits.add_if(description.image_type == CL_MEM_OBJECT_IMAGE3D, T::image_3d);
  traits.add_if(description.buffer != nullptr, T::buffer_image);
  traits.add_if(description.image_row_pitch != 0, T::row_pitch);
  traits.add_if(description.image_slice_pitch != 0, T::slice_pitch);
  return traits;
}

u64 bytes_of_image(const cl_image_desc& image, const cl_image_format* id) {
  if (id == nullptr) return 0;
  return image.image_width * max(1, image.image_height) *
         max(1, max(image.image_depth, image.image_array_size)) *
         format_of(id->image_channel_order, id->image_channel_data_type).pixel_bytes;
}

Traits traits_of_queue(cl_command_queue_properties properties) {
  Traits traits;
  traits.add_if((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0, T::out_of_order);
  traits.add_if((properties & CL_QUEUE_PROFILING_ENABLE) != 0, T::profiling);
  return traits;
}

Traits traits_of_properties(const cl_ulong* list) {
  Traits traits;
  for (; *list != 0; list += 2) {
    traits.add_if(*list == ext::memory_has_address, T::device_address);
    traits.add_if(*list == ext::handle_dma_buf, T::imported);
    if (*list == CL_QUEUE_PROPERTIES) traits |= traits_of_queue(list[1]);
  }
  return traits;
}

Traits traits_of_offset(u64 offset, Trait when_not_zero) {
  Traits traits;
  if (offset != 0) traits = {T::origin, when_not_zero};
  traits.add_if(offset % 16 != 0, T::unaligned_offset);
  traits.add_if(offset >= 64 * KiB, T::offset_64k);
  traits.add_if(offset >= 16 * MiB, T::offset_16m);
  traits.add_if(offset >= 2 * GiB, T::offset_2g);
  return traits;
}

Traits traits_of_size(u64 size) {
  Traits traits;
  traits.add_if(size % 16 != 0, T::unaligned_size);
  traits.add_if(size >= 4 * KiB, T::size_4k);
  traits.add_if(size >= 64 * KiB, T::size_64k);
  traits.add_if(size >= MiB, T::size_1m);
  traits.add_if(size > 4 * MiB, T::size_4m);
  traits.add_if(size >= 2 * GiB, T::size_2g);
  return traits;
}

}  // namespace

CallTraits::CallTraits(CallId id, const u64* arguments, const Traits& described)
    : id_(id),
      signature_(signature_of(id)),
      function_(traits_of_function(id)),
      arguments_(arguments),
      traits_(function_.traits | described) {
  for (size_t i = 0; signature_.parameters[i] != '\0'; ++i) add_argument(i);
  if (id == CallId::clCreateKernel) traits_ |= traits_of_kernel(pointer_in<char>(arguments[1]));
  if (id == CallId::clCreateSampler) {
    traits_.add_if(arguments[1] != CL_FALSE, T::normalized_coordinates);
    traits_.add_if(arguments[3] == CL_FILTER_LINEAR, T::linear_filter);
  }
  if (id == CallId::clCreateCommandQueue) traits_ |= traits_of_queue(arguments[2]);
  if (signature_.result == 'q') {
    traits_.add_if(pointer_in<void>(arguments[1]) != state_of_handle(pointer_in<void>(arguments[0])).device,
                   T::second_device);
  }
  if (traits_.has(T::create)) {
    traits_.add_if(size_ >= large_object_size, T::large_object);
    traits_.add_if(traits_.has_any({T::row_pitch, T::slice_pitch}), T::padded_host_image);
  }
  traits_.add_if(function_.traits.has_any({T::svm, T::usm}) && has_pointer_ && !has_driver_pointer_,
                 T::system_memory);
  add_placement();
  if (traits_.has(T::rect)) add_padding();
  for (const void* object : objects_) add_history(object);
  if (traits_.has(T::sub_device)) {
    traits_.add_if(traits_.has(T::second_device), T::second_sub_device);
    traits_.add_if(traits_.has(T::from_other_device), T::from_other_sub_device);
  }
  // A kernel's range counts work-items, and says nothing of sizes and offsets in memory.
  if (function_.traits.has(T::kernel)) {
    traits_.add_if(traits_.has_any({T::offset_2g, T::size_2g}), T::large_global_id);
    traits_ = traits_.without({T::offset_16m, T::offset_2g, T::size_4m, T::size_2g});
  }
  if (traits_.has(T::recorded)) traits_ = traits_.without(T::empty_command_buffer);
}

char CallTraits::role_of(size_t index) const {
  return index < strlen(function_.roles) ? function_.roles[index] : '.';
}

void CallTraits::add_argument(size_t index) {
  const u64 word = arguments_[index];
  const char letter = signature_.parameters[index];
  const char role = role_of(index);
  switch (letter) {
    case 'n': list_length_ = word; return;
    case 'u':
    case 'x': return add_number(role, word);
    case 'b': return traits_.add_if(enqueues_command(id_), word != 0 ? T::blocking : T::non_blocking);
    case 'f': traits_ |= traits_of_flags(word); return;
    case 'm': traits_ |= traits_of_map_flags(word); return;
    default: break;
  }
  if (word == 0) return;
  switch (letter) {
    case 'h':
    case '+':
    case '-': return add_handle(pointer_in<void>(word));
    case 'H': return add_handle_list(index);
    case 'p':
    case 'B': return add_pointer(pointer_in<void>(word), role);
    case 'P':
      traits_.add_if(list_length_ > 1, T::several_objects);
      for (size_t i = 0; i < list_length_; ++i) add_pointer(pointer_in<void*>(word)[i], '.');
      return;
    case 'Y': return traits_.add(T::wait_list);
    case '3': traits_.add(T::region); return add_vector(role, pointer_in<size_t>(word), 3);
    case 'Z': return add_vector(role, pointer_in<size_t>(word), list_length_);
    case 'v': return add_kernel_argument(pointer_in<void>(word), arguments_[index - 1]);
    case 'L': traits_ |= traits_of_properties(pointer_in<cl_ulong>(word)); return;
    case 'F': traits_ |= traits_of_format(*pointer_in<cl_image_format>(word)); return;
    case 'D':
      traits_ |= traits_of_description(*pointer_in<cl_image_desc>(word));
      size_ = bytes_of_image(*pointer_in<cl_image_desc>(word),
                             pointer_in<cl_image_format>(arguments_[index - 1]));
      return add_handle(pointer_in<cl_image_desc>(word)->buffer);
    case 'R':
      traits_.add_if(pointer_in<cl_buffer_region>(word)->origin != 0, T::sub_origin);
      add_number('s', pointer_in<cl_buffer_region>(word)->origin);
      return add_number('n', pointer_in<cl_buffer_region>(word)->size);
    default: return;
  }
}

void CallTraits::add_handle(const void* handle) {
  const ObjectState state = state_of_handle(handle);
  if (state.kind != ObjectState::event) traits_ |= state.traits;
  traits_.add_if(state.launched && function_.traits.has(T::set_argument), T::changed_argument);
  if (state.kind == ObjectState::command_queue && queue_ == nullptr) {
    queue_ = handle;
    device_ = state.device;
  }
  if (state.kind == ObjectState::memory_object && !objects_.full()) objects_.add(handle);
}

void CallTraits::add_handle_list(size_t index) {
  const auto* handles = pointer_in<const void* const>(arguments_[index]);
  for (size_t i = 0; i < list_length_; ++i) {
    const ObjectState state = state_of_handle(handles[i]);
    if (state.kind != ObjectState::event) {
      traits_.add_if(i > 0 && state.kind == ObjectState::memory_object, T::several_objects);
      traits_.add_if(i > 0 && id_ == CallId::clCreateContext, T::several_devices);
      add_handle(handles[i]);
      continue;
    }
    traits_ |= state.traits | T::wait_list;
    traits_.add_if(i > 0, T::several_events);
    traits_.add_if(i >= 16, T::long_wait_list);
    traits_.add_if(queue_ != nullptr && state.queue != nullptr && state.queue != queue_,
                   T::event_of_other_queue);
  }
}

void CallTraits::add_pointer(const void* pointer, char role) {
  u64 offset = 0;
  const Traits memory = traits_of_memory(pointer, offset);
  // An unmap gets the pointer of the object's own mapping.
  const bool unmaps = id_ == CallId::clEnqueueUnmapMemObject || id_ == CallId::clEnqueueSVMUnmap;
  traits_ |= unmaps ? memory.without(T::mapped_pointer) : memory;
  traits_.add_if(word_of(pointer) % 16 != 0, T::unaligned_pointer);
  add_number(role, offset);
  has_pointer_ = true;
  has_driver_pointer_ = has_driver_pointer_ || memory.has_any({T::svm, T::usm});
}

void CallTraits::add_kernel_argument(const void* value, u64 size) {
  const void* handle = nullptr;
  if (id_ != CallId::clSetKernelArg || size != sizeof handle) return;
  memcpy(&handle, value, sizeof handle);
  add_handle(handle);
}

void CallTraits::add_number(char role, u64 value) {
  switch (role) {
    case 's': traits_ |= traits_of_offset(offsets_[0] = value, T::source_x); return;
    case 't': traits_ |= traits_of_offset(offsets_[1] = value, T::target_x); return;
    case 'n': traits_ |= traits_of_size(size_ = value); return;
    case 'r': return traits_.add(value != 0 ? T::row_pitch : T::default_pitch);
    case 'l': return traits_.add(value != 0 ? T::slice_pitch : T::default_pitch);
    case 'p': return traits_.add_if(value > 1, T::long_pattern);
    case 'm': return traits_.add_if((value & CL_MIGRATE_MEM_OBJECT_HOST) != 0, T::to_host);
    default: return;
  }
}

// An origin, a region, or the offset or size of a kernel's range.
void CallTraits::add_vector(char role, const size_t* values, u64 count) {
  if (role == '.' || count == 0) return;
  const u64 x = values[0];
  const u64 y = count > 1 ? values[1] : 0;
  const u64 z = count > 2 ? values[2] : 0;
  traits_.add_if(max(x, max(y, z)) >= 1024, T::long_side);
  if (role == 'n') {
    traits_.add_if(y > 1, T::rows);
    traits_.add_if(z > 1, T::slices);
    traits_ |= traits_of_size(x * max(1, y) * max(1, z)).without(T::unaligned_size);
    return;
  }
  const bool source = role == 's';
  traits_ |= traits_of_offset(x, source ? T::source_x : T::target_x).without(T::unaligned_offset);
  if (y != 0) traits_ |= {T::origin, source ? T::source_y : T::target_y};
  if (z != 0) traits_ |= {T::origin, source ? T::source_z : T::target_z};
}

// How the range lies in its objects. Every copy names its source first.
void CallTraits::add_placement() {
  if (objects_.empty() || traits_.has(T::create)) return;
  const bool copies = traits_.has(T::copy) && objects_.size() == 2;
  traits_.add_if(copies && objects_[0] == objects_[1], T::same_object);
  if (size_ == 0) return;
  const u64 first_offset = copies ? offsets_[0] : offsets_[0] + offsets_[1];
  traits_.add_if(first_offset + size_ == state_of_handle(objects_[0]).size, T::to_last_byte);
  traits_.add_if(copies && offsets_[1] + size_ == state_of_handle(objects_[1]).size, T::to_last_byte);
}

// A rectangular command takes two origins, the region, and two pitches for each side. Buffers come first.
void CallTraits::add_padding() {
  const u64* const vectors = arguments_ + signature_.index_of('3');
  const auto* region = pointer_in<const size_t>(vectors[2]);
  for (size_t side = 0; side < objects_.size(); ++side) {
    const auto* origin = pointer_in<const size_t>(vectors[side]);
    if (origin == nullptr || region == nullptr) return;
    const u64* const pitches = vectors + 3 + 2 * side;
    const u64 row = pitches[0] != 0 ? pitches[0] : region[0];
    const u64 slice = pitches[1] != 0 ? pitches[1] : row * region[1];
    const u64 end = origin[0] + origin[1] * row + (origin[2] + region[2]) * slice;
    traits_.add_if(end > state_of_handle(objects_[side]).size, T::padding_past_end);
  }
}

void CallTraits::add_history(const void* object) {
  const ObjectState root = state_of_handle(root_of(object));
  traits_ |= root.traits & history_traits;
  if (root.queue == nullptr) return;
  if (queue_ != nullptr) {
    traits_.add_if(root.queue != queue_, T::from_other_queue);
    traits_.add_if(root.device != device_, T::from_other_device);
  } else if (id_ == CallId::clReleaseMemObject) {
    traits_ |= state_of_handle(root.queue).traits & pending_traits;
  }
}

}  // namespace clmemtest
