#include "runner/diagnosis/features.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <cstring>

#include "cl/traits/functions.hpp"

namespace clmemtest {
namespace {

using T = Trait;

constexpr Traits functions(std::initializer_list<CallId> ids) {
  Traits traits;
  for (const CallId id : ids) traits |= id;
  return traits;
}

constexpr Feature features[] = {
    {"buffers", T::buffer, "flags_* transfer_*", 0, 100, nullptr, Feature::fallback},
    {"large-buffers",
     {T::large_object, T::size_4m, T::size_2g, T::offset_16m, T::offset_2g},
     "alloc_*_buffer_* transfer_large_*",
     0,
     100,
     nullptr,
     Feature::ordinary,
     true},
    {"host-pointers",
     {T::host_ptr, T::use_host_ptr, T::alloc_host_ptr, T::copy_host_ptr, T::mapped_pointer, T::special_pages},
     "flags_*_ptr transfer_*_ptr flight_host_*"},
    {"maps",
     Traits{T::map, T::map_read, T::map_write, T::map_invalidate, T::was_mapped, T::early_unmap} |
         functions({CallId::clEnqueueMapBuffer, CallId::clEnqueueUnmapMemObject}),
     "map_*"},
    {"fills", Traits{T::fill, T::long_pattern} | CallId::clEnqueueFillBuffer, "fill_*", 0, 120},
    {"rects", {T::rect, T::padding_past_end}, "rect_*", 0, 110},
    {"sub-buffers", {T::sub_buffer, T::sub_origin}, "sub_*", 0, 110},
    {"migration",
     Traits{T::migrate, T::to_host, T::was_migrated, T::was_migrated_to_host} |
         CallId::clEnqueueMigrateMemObjects,
     "migrate_*", 0, 120},
    {"images",
     {T::image, T::image_1d, T::image_2d, T::image_2d_array, T::image_3d, T::padded_host_image,
      T::float_channels, T::normalized, T::packed, T::one_channel, T::reordered_channels, T::wide_pixel,
      T::image_read, T::image_write, T::sampler, T::depth, T::linear_filter, T::normalized_coordinates},
     "image_*",
     images},
    {"buffer-images", T::buffer_image, "image_?d_buffer_*", images, 120, "images"},
    {"1d-image-arrays", T::image_1d_array, "image_1d_array_*", images, 120, "images"},
    {"half-float-images", T::half_float, "image_*_kernel_*", images, 100, "images"},
    {"svm", {T::svm, T::fine_grain}, "svm_*", svm_coarse},
    {"system-memory", T::system_memory, "svm_system_*", svm_system | usm_system, 100, "svm"},
    {"usm", {T::usm, T::usm_host, T::usm_device, T::usm_shared}, "usm_*", usm_host | usm_device | usm_shared},
    {"device-addresses", T::device_address, "arg_address*", device_addresses},
    {"imports", T::imported, "import_*", dma_buf_import | arm_host_import | arm_dma_buf_import},
    {"pipes", T::pipe, "kernel_pipes", pipes},
    {"command-buffers",
     {T::command_buffer, T::recorded, T::empty_command_buffer},
     "cmdbuf_*",
     command_buffers},
    {"peer-copies",
     Traits{T::from_other_device, T::second_device, T::several_devices} | CallId::clEnqueueCopyBufferP2PAMD,
     "p2p_*", peer_copies | other_devices | partitioning},
    {"sub-devices",
     {T::sub_device, T::second_sub_device, T::from_other_sub_device},
     "migrate_equal_partition migrate_affinity_*",
     partitioning,
     120},
    {"out-of-order", T::out_of_order, "order_out_of_order_* order_barrier_*", out_of_order_queues},
    {"semaphores", T::semaphore, "model_semaphores", semaphores},
    {"threads", T::thread, "*_threads*"},
    {"events",
     Traits{T::user_event, T::wait_list, T::event_of_other_queue, T::several_events, T::after_flush,
            T::long_wait_list, T::behind_barrier, T::behind_marker, T::callback, T::set_by_callback,
            T::set_by_thread} |
         functions({CallId::clEnqueueMarkerWithWaitList, CallId::clEnqueueBarrierWithWaitList,
                    CallId::clSetEventCallback, CallId::clWaitForEvents, CallId::clCreateUserEvent}),
     "order_* flight_wait*", 0, 100, nullptr, Feature::background},
    {"kernels",
     {T::kernel, T::branches, T::large_global_id, T::image_size},
     "flags_read_write_* kernel_*",
     0,
     100,
     nullptr,
     Feature::background},
    {"kernel-arguments",
     {T::set_argument, T::changed_argument, T::many_arguments, T::null_argument, T::cloned_kernel},
     "arg_*"},
    {"kernel-memory",
     {T::local_memory, T::private_memory, T::constant_memory, T::program_variables, T::async_copies,
      T::atomics, T::typed_access, T::half_access},
     "kernel_*"},
    // No call shows which cells of the memory it uses, so this has no traits.
    {"ram", {}, "ram_*", 0, 100, nullptr, Feature::ordinary, true},
};
static_assert(count_of(features) <= 64);

size_t index_of(const char* name) {
  size_t index = 0;
  while (index < count_of(features) && strcasecmp(features[index].name, name) != 0) ++index;
  return index;
}

// A function implies the kind of memory that it works on, but not its command: a fault of clEnqueueFillImage
// says nothing against the fills of buffers.
Traits with_implied(Traits traits) {
  constexpr Traits commands = {T::write, T::read, T::copy, T::fill, T::map, T::migrate};
  Traits(traits).for_each([&](Trait trait) {
    if (is_function(trait)) traits |= traits_of_function(static_cast<CallId>(trait)).traits.without(commands);
  });
  return traits;
}

bool add_combination(const Traits& traits, Exclusions& exclusions, Line& why) {
  // The rest of the list is for the faults that random sequences go around.
  constexpr size_t most = 96;
  if (find_exclusion(exclusions, traits) != nullptr) return true;
  if (exclusions.size() < most) return exclusions.try_add(traits);
  why.add("more than %zu traits and combinations are ruled out", most);
  return false;
}

}  // namespace

bool Feature::is_about(const char* test) const {
  for (const char* rest = tests; *rest != '\0'; rest += strspn(rest, " ")) {
    const size_t length = strcspn(rest, " ");
    if (fnmatch(Word("%.*s", static_cast<int>(length), rest).c_str(), test, 0) == 0) return true;
    rest += length;
  }
  return false;
}

Span<const Feature> all_features() { return features; }

u64 features_named_by(const Traits& traits) {
  const Traits implied = with_implied(traits);
  for (const Feature::Breadth breadth : {Feature::ordinary, Feature::background, Feature::fallback}) {
    u64 named = 0;
    u64 wider = 0;
    for (size_t i = 0; i < count_of(features); ++i) {
      const Feature& feature = features[i];
      if (feature.breadth != breadth || (breadth != Feature::fallback && !implied.has_any(feature.traits)))
        continue;
      named |= 1ULL << i;
      if (feature.part_of != nullptr) wider |= 1ULL << index_of(feature.part_of);
    }
    if (named != 0) return named & ~wider;
  }
  return 0;
}

bool add_exclusion(const char* name, Exclusions& exclusions, Line& why) {
  if (const size_t index = index_of(name); index < count_of(features)) {
    const Feature& feature = features[index];
    if (feature.traits.empty()) {
      why.add("every test uses '%s'; to leave out the tests about it, use --exclude '%s'", name,
              feature.tests);
      return false;
    }
    bool added = true;
    feature.traits.for_each([&](Trait trait) { added = added && add_combination(trait, exclusions, why); });
    return added;
  }
  Traits traits;
  if (parse_traits(name, traits)) return add_combination(traits, exclusions, why);
  why.add("'%s' is no feature, no trait, and no traits joined by +; see --list-traits", name);
  return false;
}

}  // namespace clmemtest
