// How a call that has succeeded changes the state of the objects that it names or creates.
#include <cstring>

#include "cl/names.hpp"
#include "cl/traits/call_traits.hpp"

namespace clmemtest {
namespace {

using T = Trait;

// What a memory object keeps of the call that made it, and passes on to its sub-buffers and images.
constexpr Traits flag_traits = {
    T::use_host_ptr, T::alloc_host_ptr, T::copy_host_ptr,    T::host_ptr,       T::read_only, T::write_only,
    T::host_access,  T::immutable,      T::imported,         T::device_address, T::svm,       T::fine_grain,
    T::sub_buffer,   T::sub_origin,     T::large_object,     T::special_pages,  T::usm,       T::usm_host,
    T::usm_device,   T::usm_shared,     T::unaligned_pointer};
constexpr Traits image_traits = {
    T::image,      T::image_1d,       T::image_1d_array,     T::image_2d,
    T::image_3d,   T::image_2d_array, T::buffer_image,       T::padded_host_image,
    T::half_float, T::float_channels, T::normalized,         T::packed,
    T::wide_pixel, T::one_channel,    T::reordered_channels, T::depth};
constexpr Traits memory_traits = flag_traits | image_traits | Traits{T::buffer, T::pipe};
constexpr Traits device_traits = {T::sub_device, T::several_devices};
constexpr Traits memory_kinds = {T::buffer, T::image, T::pipe};

// What a user event passes on to the commands that wait for it.
constexpr Traits event_traits = {T::user_event, T::set_by_callback, T::set_by_thread};
constexpr Traits sampler_traits = {T::sampler, T::linear_filter, T::normalized_coordinates};

}  // namespace

const void* root_of(const void* object) {
  const void* parent = state_of_handle(object).parent;
  return parent != nullptr ? root_of(parent) : object;
}

void CallTraits::succeeded(u64 result) const {
  if (queue_ != nullptr) update_queue();
  if (enqueues_command(id_)) {
    for (const void* object : objects_) update_memory(object);
  }
  if (function_.traits.has_any({T::set_argument, T::kernel})) update_kernel();
  if (traits_.has(T::recorded)) {
    change_state(pointer_in<void>(arguments_[0]), [&](ObjectState& commands) {
      commands.traits = commands.traits.without(T::empty_command_buffer);
    });
  }

  if (strchr("svp", signature_.result) == nullptr) {
    const ObjectState made = state_of_result();
    change_state(pointer_in<void>(result), [&](ObjectState& state) { state = made; });
  }
  if (const int index = signature_.index_of('e'); index >= 0 && arguments_[index] != 0) {
    change_state(*pointer_in<void*>(arguments_[index]), [&](ObjectState& state) {
      state.kind = ObjectState::event;
      state.queue = queue_;
      state.traits = traits_ & T::user_event;
      state.traits.add_if(id_ == CallId::clEnqueueMarkerWithWaitList, T::behind_marker);
      state.traits.add_if(id_ == CallId::clEnqueueWaitSemaphoresKHR, T::semaphore);
    });
  }
  if (const int index = signature_.index_of('d'); index >= 0 && arguments_[index] != 0) {
    for (size_t i = 0; i < list_length_; ++i) {
      change_state(pointer_in<void*>(arguments_[index])[i],
                   [](ObjectState& device) { device.traits = T::sub_device; });
    }
  }
}

void CallTraits::update_queue() const {
  change_state(queue_, [&](ObjectState& queue) {
    queue.traits = queue.traits.without(T::after_flush);
    queue.traits.add_if(id_ == CallId::clFlush, T::after_flush);
    const bool drained =
        id_ == CallId::clFinish || (traits_.has(T::blocking) && !traits_.has(T::out_of_order));
    if (enqueues_command(id_)) queue.traits |= (traits_ & T::user_event) | T::busy_queue;
    queue.traits.add_if(id_ == CallId::clEnqueueBarrierWithWaitList, T::behind_barrier);
    queue.pending_commands = drained ? 0 : queue.pending_commands + (enqueues_command(id_) ? 1 : 0);
    queue.traits.add_if(queue.pending_commands > 256, T::long_queue);
    if (drained) queue.traits = queue.traits.without(pending_traits);
  });
}

void CallTraits::update_memory(const void* object) const {
  change_state(root_of(object), [&](ObjectState& root) {
    root.queue = queue_;
    root.device = device_;
    root.traits.add_if(traits_.has(T::map), T::was_mapped);
    root.traits.add_if(traits_.has(T::migrate), T::was_migrated);
    root.traits.add_if(traits_.has(T::to_host), T::was_migrated_to_host);
  });
}

// A kernel object collects the traits of its arguments, and each launch has them.
void CallTraits::update_kernel() const {
  const bool launches = function_.traits.has(T::kernel);
  const size_t index = !launches ? 0 : traits_.has(T::recorded) ? 3 : 1;
  const Traits of_arguments =
      memory_traits | history_traits | sampler_traits |
      Traits{T::null_argument, T::changed_argument, T::system_memory, T::indirect_access};
  change_state(pointer_in<void>(arguments_[index]), [&](ObjectState& kernel) {
    kernel.traits |= traits_ & of_arguments;
    kernel.launched = kernel.launched || launches;
  });
}

ObjectState CallTraits::state_of_result() const {
  ObjectState state;
  switch (signature_.result) {
    case 'c':
      state.traits = traits_ & device_traits;
      state.device = *pointer_in<void*>(arguments_[2]);
      break;
    case 'q':
      state.kind = ObjectState::command_queue;
      state.traits = traits_ & (device_traits | Traits{T::out_of_order, T::profiling, T::second_device});
      state.device = pointer_in<void>(arguments_[1]);
      break;
    case 'm':
      state.kind = ObjectState::memory_object;
      state.traits = (traits_ & memory_traits).without(memory_kinds) | (function_.traits & memory_kinds);
      state.size = state.traits.has(T::buffer) ? size_ : 0;
      state.parent = objects_.empty() ? nullptr : objects_[0];
      break;
    case 'e':
      state.kind = ObjectState::event;
      state.traits = (traits_ & event_traits) | T::user_event;
      break;
    case 'k': state.traits = traits_.without(id_); break;
    case 'r': state.traits = traits_ & Traits{T::command_buffer, T::empty_command_buffer}; break;
    case 'a': state.traits = traits_ & sampler_traits; break;
    case 'h': state.traits = T::semaphore; break;
    default: break;
  }
  return state;
}

}  // namespace clmemtest
