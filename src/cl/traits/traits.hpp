// Traits: the facts about a driver call by which faults are described, such as "fill", "sub-buffer" and
// "target-x". Their names appear in result files, in expectation files and after --without.
#pragma once

#include "base/text.hpp"
#include "cl/calls.hpp"

// Each function of cl/call_list.hpp is a trait too, under its own name. Where two traits describe a fault
// equally well, the one that comes first is used.
#define TRAITS(X)                                                                                       \
  X(illegal, "the call must be refused")                                                                \
  X(illegal_range, "its range leaves the object")                                                       \
  X(illegal_empty, "its range or region is empty")                                                      \
  X(illegal_overlap, "its ranges overlap")                                                              \
  X(illegal_pitch, "a pitch is too small, or no multiple of another")                                   \
  X(illegal_alignment, "an offset or size is misaligned")                                               \
  X(illegal_flags, "its flags exclude each other")                                                      \
  X(illegal_access, "the object's flags forbid it")                                                     \
  X(repeated, "the call is repeated many times, to find a leak")                                        \
  X(write, "a command from host memory into an object")                                                 \
  X(read, "a command from an object into host memory")                                                  \
  X(copy, "a copy")                                                                                     \
  X(fill, "a fill")                                                                                     \
  X(map, "a map")                                                                                       \
  X(migrate, "a migration")                                                                             \
  X(kernel, "a kernel launch")                                                                          \
  X(set_argument, "it sets an argument of a kernel")                                                    \
  X(create, "it creates or allocates memory")                                                           \
  X(query, "a query")                                                                                   \
  X(rect, "a command on a rectangle of bytes")                                                          \
  X(region, "a command with an origin and a region, in bytes or in pixels")                             \
  X(recorded, "it records a command in a command buffer")                                               \
  X(command_buffer, "any call on a command buffer")                                                     \
  X(empty_command_buffer, "the command buffer has no commands")                                         \
  X(sub_buffer, "an object is a sub-buffer")                                                            \
  X(sub_origin, "a sub-buffer's origin is not 0")                                                       \
  X(buffer, "an object is a buffer or a sub-buffer")                                                    \
  X(buffer_image, "an image was made from a buffer")                                                    \
  X(image_1d, "an image is 1D")                                                                         \
  X(image_1d_array, "an image is a 1D array")                                                           \
  X(image_2d, "an image is 2D")                                                                         \
  X(image_2d_array, "an image is a 2D array")                                                           \
  X(image_3d, "an image is 3D")                                                                         \
  X(image, "an object is an image")                                                                     \
  X(pipe, "an object is a pipe")                                                                        \
  X(svm, "shared virtual memory")                                                                       \
  X(fine_grain, "the SVM is fine-grained")                                                              \
  X(usm, "unified shared memory")                                                                       \
  X(usm_host, "the USM is a host allocation")                                                           \
  X(usm_device, "the USM is a device allocation")                                                       \
  X(usm_shared, "the USM is a shared allocation")                                                       \
  X(system_memory, "an SVM or USM call gets only memory that the driver did not allocate")              \
  X(device_address, "a buffer has a device address")                                                    \
  X(imported, "the memory was imported")                                                                \
  X(use_host_ptr, "an object has CL_MEM_USE_HOST_PTR")                                                  \
  X(alloc_host_ptr, "an object has CL_MEM_ALLOC_HOST_PTR")                                              \
  X(copy_host_ptr, "an object has CL_MEM_COPY_HOST_PTR")                                                \
  X(host_ptr, "an object has any of these three flags")                                                 \
  X(padded_host_image, "an image was made from memory with a row or slice pitch")                       \
  X(read_only, "an object has CL_MEM_READ_ONLY")                                                        \
  X(write_only, "an object has CL_MEM_WRITE_ONLY")                                                      \
  X(host_access, "an object has a CL_MEM_HOST_* flag")                                                  \
  X(immutable, "an object has CL_MEM_IMMUTABLE_EXT")                                                    \
  X(sub_device, "the queue or context is for a sub-device")                                             \
  X(second_sub_device, "the queue is for a sub-device, and not for the first one")                      \
  X(from_other_sub_device, "the memory was last used on another sub-device")                            \
  X(second_device, "the queue is not for the first device of its context")                              \
  X(several_devices, "the context has several devices")                                                 \
  X(out_of_order, "the queue is out of order")                                                          \
  X(thread, "the call comes from a second thread")                                                      \
  X(callback, "the call comes from the callback of an event")                                           \
  X(reused_arguments, "patterns, regions and lists are overwritten as soon as the call returns")        \
  X(semaphore, "it uses a semaphore, or waits for a command that does")                                 \
  X(set_by_callback, "it waits for a user event that a callback sets")                                  \
  X(set_by_thread, "it waits for a user event that a second thread sets")                               \
  X(user_event, "it waits for a user event, directly or behind other commands")                         \
  X(event_of_other_queue, "it waits for a command of another queue")                                    \
  X(long_wait_list, "it waits for more than 16 events")                                                 \
  X(several_events, "it waits for more than one event")                                                 \
  X(wait_list, "it waits for an event or a sync point")                                                 \
  X(blocking, "the call blocks")                                                                        \
  X(non_blocking, "the call could block, and is told not to")                                           \
  X(after_flush, "the queue's previous call was clFlush")                                               \
  X(busy_queue, "earlier commands of the queue, or of the released object, have not been waited for")   \
  X(long_queue, "more than 256 commands of the queue have not been waited for")                         \
  X(behind_barrier, "a barrier of the queue has not been waited for")                                   \
  X(behind_marker, "it waits for a marker")                                                             \
  X(early_unmap, "the host has not waited for the map that this unmap ends")                            \
  X(early_release, "the host has not waited for the commands of the released event, kernel or context") \
  X(profiling, "the queue has CL_QUEUE_PROFILING_ENABLE")                                               \
  X(origin, "an offset or origin is not 0")                                                             \
  X(source_x, "the source's offset or x origin is not 0")                                               \
  X(source_y, "the source's y origin is not 0")                                                         \
  X(source_z, "the source's z origin is not 0")                                                         \
  X(target_x, "the target's offset or x origin is not 0")                                               \
  X(target_y, "the target's y origin is not 0")                                                         \
  X(target_z, "the target's z origin is not 0")                                                         \
  X(unaligned_offset, "an offset is no multiple of 16 bytes")                                           \
  X(offset_64k, "an offset is at least 64 KiB")                                                         \
  X(offset_16m, "an offset is at least 16 MiB")                                                         \
  X(offset_2g, "an offset is at least 2 GiB")                                                           \
  X(large_global_id, "a kernel's range reaches a global ID of 2^31")                                    \
  X(rows, "the region has several rows")                                                                \
  X(slices, "the region has several slices")                                                            \
  X(long_side, "a side or an origin of the region or range is at least 1024")                           \
  X(row_pitch, "a row pitch is given")                                                                  \
  X(slice_pitch, "a slice pitch is given")                                                              \
  X(default_pitch, "a pitch is left at 0")                                                              \
  X(same_object, "source and target are one object")                                                    \
  X(padding_past_end, "the padding after a rectangle's last row or slice lies past the buffer's end")   \
  X(to_last_byte, "the range ends with its buffer")                                                     \
  X(unaligned_size, "the size is no multiple of 16 bytes")                                              \
  X(size_4k, "the size is at least 4 KiB")                                                              \
  X(size_64k, "the size is at least 64 KiB")                                                            \
  X(size_1m, "the size is at least 1 MiB")                                                              \
  X(size_4m, "the size is above 4 MiB")                                                                 \
  X(size_2g, "the size is at least 2 GiB")                                                              \
  X(large_object, "an object has at least 16 MiB")                                                      \
  X(long_pattern, "the fill pattern has more than one byte")                                            \
  X(map_read, "the map has CL_MAP_READ")                                                                \
  X(map_write, "the map has CL_MAP_WRITE")                                                              \
  X(map_invalidate, "the map has CL_MAP_WRITE_INVALIDATE_REGION")                                       \
  X(to_host, "the migration is to the host")                                                            \
  X(several_objects, "the call takes a list of more than one object")                                   \
  X(unaligned_pointer, "a pointer is no multiple of 16")                                                \
  X(mapped_pointer, "the host memory is the mapping of another object")                                 \
  X(special_pages, "the host memory is on the stack, read-only, or a mapped file")                      \
  X(half_float, "an image's channels are 16-bit floats")                                                \
  X(float_channels, "an image's channels are 32-bit floats")                                            \
  X(normalized, "an image's channels are normalized integers")                                          \
  X(depth, "an image has the channel order CL_DEPTH")                                                   \
  X(packed, "an image's channels are packed into one word")                                             \
  X(one_channel, "an image has one channel")                                                            \
  X(reordered_channels, "an image's first channel is not red")                                          \
  X(wide_pixel, "an image's pixel has more than one byte")                                              \
  X(local_memory, "the kernel uses local memory")                                                       \
  X(private_memory, "the kernel uses private arrays")                                                   \
  X(constant_memory, "the kernel uses constant memory")                                                 \
  X(program_variables, "the kernel uses program-scope variables")                                       \
  X(async_copies, "the kernel uses async_work_group_copy")                                              \
  X(atomics, "the kernel uses atomic functions")                                                        \
  X(typed_access, "the kernel loads and stores types of every width")                                   \
  X(half_access, "the kernel loads and stores 16-bit floats")                                           \
  X(branches, "the kernel returns early and loops")                                                     \
  X(indirect_access, "the kernel follows pointers that it finds in memory")                             \
  X(image_read, "the kernel reads an image")                                                            \
  X(image_write, "the kernel writes an image")                                                          \
  X(image_size, "the kernel asks for the size of an image")                                             \
  X(many_arguments, "the kernel has many or large arguments")                                           \
  X(null_argument, "an argument of the kernel is a null buffer")                                        \
  X(changed_argument, "an argument was set again after a launch of this kernel object")                 \
  X(cloned_kernel, "the kernel object is a clone")                                                      \
  X(linear_filter, "a sampler has CL_FILTER_LINEAR")                                                    \
  X(normalized_coordinates, "a sampler takes normalized coordinates")                                   \
  X(sampler, "a sampler")                                                                               \
  X(was_migrated_to_host, "the memory was migrated to the host before")                                 \
  X(was_migrated, "the memory was migrated before")                                                     \
  X(was_mapped, "the memory was mapped before")                                                         \
  X(from_other_device, "the memory was last used on another device")                                    \
  X(from_other_queue, "the memory was last used on another queue")

namespace clmemtest {

constexpr size_t call_trait_count = static_cast<size_t>(CallId::none);

#define ENUMERATOR(name, meaning) name,
enum class Trait : u32 { last_call = call_trait_count - 1, TRAITS(ENUMERATOR) none };
#undef ENUMERATOR

// From this size on, an object has Trait::large_object.
constexpr u64 large_object_size = 16 * MiB;

constexpr size_t trait_count = static_cast<size_t>(Trait::none);
constexpr Trait trait_of(CallId id) { return static_cast<Trait>(id); }
constexpr bool is_function(Trait trait) { return trait <= Trait::last_call; }

// A set of traits. All zeros is the empty set.
class Traits {
 public:
  constexpr Traits() = default;
  constexpr Traits(Trait trait) { add(trait); }
  constexpr Traits(CallId id) { add(trait_of(id)); }
  constexpr Traits(std::initializer_list<Trait> traits) {
    for (const Trait trait : traits) add(trait);
  }

  constexpr void add(Trait trait) { words_[index(trait) / 64] |= 1ULL << index(trait) % 64; }
  constexpr void add_if(bool condition, Trait trait) {
    if (condition) add(trait);
  }
  constexpr bool has(Trait trait) const { return (words_[index(trait) / 64] >> index(trait) % 64 & 1) != 0; }
  // The search for faults spends its time here and in |=, so these two make no copies.
  constexpr bool has_all(const Traits& other) const {
    for (size_t i = 0; i < word_count; ++i) {
      if ((other.words_[i] & ~words_[i]) != 0) return false;
    }
    return true;
  }
  constexpr bool has_any(const Traits& other) const { return !(*this & other).empty(); }
  constexpr bool empty() const {
    u64 any = 0;
    for (const u64 word : words_) any |= word;
    return any == 0;
  }
  constexpr size_t size() const {
    size_t count = 0;
    for (const u64 word : words_) count += __builtin_popcountll(word);
    return count;
  }

  constexpr Traits operator|(Traits other) const { return other |= *this; }
  constexpr Traits operator&(Traits other) const {
    for (size_t i = 0; i < word_count; ++i) other.words_[i] &= words_[i];
    return other;
  }
  constexpr Traits without(Traits other) const {
    for (size_t i = 0; i < word_count; ++i) other.words_[i] = words_[i] & ~other.words_[i];
    return other;
  }
  constexpr Traits& operator|=(const Traits& other) {
    for (size_t i = 0; i < word_count; ++i) words_[i] |= other.words_[i];
    return *this;
  }
  constexpr bool operator==(const Traits& other) const { return has_all(other) && other.has_all(*this); }

  // Visits the traits in the order of the table. Bits that name no trait, as a crashing driver may have set,
  // are passed over.
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < word_count; ++i) {
      for (u64 rest = words_[i]; rest != 0; rest &= rest - 1) {
        const size_t bit = 64 * i + __builtin_ctzll(rest);
        if (bit < trait_count) visit(static_cast<Trait>(bit));
      }
    }
  }
  // Those that are the names of functions.
  Traits functions() const;
  u64 hash() const;

 private:
  static constexpr size_t word_count = divide_up(trait_count, 64);
  static constexpr size_t index(Trait trait) { return static_cast<size_t>(trait); }

  u64 words_[word_count] = {};
};

// "sub-buffer" or "clEnqueueFillBuffer".
Word trait_name(Trait trait);
const char* trait_meaning(Trait trait);
// The names of the traits, with `separator` between them.
Line traits_text(const Traits& traits, const char* separator);
// Reads names in any letter case that are joined by '+', and adds them to `traits`. False if one is unknown;
// the others are still added.
bool parse_traits(const char* text, Traits& traits);

}  // namespace clmemtest
