#include "suites/model/pair_table.hpp"

#include "cl/traits/functions.hpp"
#include "harness/objects/image.hpp"
#include "suites/model/pair_rules.hpp"

namespace clmemtest::pairs {
namespace {

using T = Trait;
using C = const CommandRow&;

constexpr CommandRow command_rows[] = {
    {"write", CallId::clEnqueueWriteBuffer, Verb::copy, Operand::buffer, Operand::host},
    {"read", CallId::clEnqueueReadBuffer, Verb::copy, Operand::host, Operand::buffer},
    {"copy", CallId::clEnqueueCopyBuffer, Verb::copy, Operand::buffer, Operand::buffer},
    {"write_rect", CallId::clEnqueueWriteBufferRect, Verb::copy_rect, Operand::buffer, Operand::host},
    {"read_rect", CallId::clEnqueueReadBufferRect, Verb::copy_rect, Operand::host, Operand::buffer},
    {"copy_rect", CallId::clEnqueueCopyBufferRect, Verb::copy_rect, Operand::buffer, Operand::buffer},
    {"fill", CallId::clEnqueueFillBuffer, Verb::fill, Operand::buffer, Operand::none},
    {"map", CallId::clEnqueueMapBuffer, Verb::map, Operand::none, Operand::buffer},
    {"migrate", CallId::clEnqueueMigrateMemObjects, Verb::migrate, Operand::buffer, Operand::none},
    {"kernel", CallId::clEnqueueNDRangeKernel, Verb::launch, Operand::buffer, Operand::buffer},
    {"write_image", CallId::clEnqueueWriteImage, Verb::copy, Operand::image, Operand::host},
    {"read_image", CallId::clEnqueueReadImage, Verb::copy, Operand::host, Operand::image},
    {"copy_image", CallId::clEnqueueCopyImage, Verb::copy, Operand::image, Operand::image},
    {"image_to_buffer", CallId::clEnqueueCopyImageToBuffer, Verb::copy, Operand::buffer, Operand::image},
    {"buffer_to_image", CallId::clEnqueueCopyBufferToImage, Verb::copy, Operand::image, Operand::buffer},
    {"fill_image", CallId::clEnqueueFillImage, Verb::fill, Operand::image, Operand::none},
    {"map_image", CallId::clEnqueueMapImage, Verb::map, Operand::none, Operand::image},
    {"migrate_image", CallId::clEnqueueMigrateMemObjects, Verb::migrate, Operand::image, Operand::none},
    {"kernel_from_image", CallId::clEnqueueNDRangeKernel, Verb::launch, Operand::buffer, Operand::image},
    {"kernel_to_image", CallId::clEnqueueNDRangeKernel, Verb::launch, Operand::image, Operand::buffer},
    {"svm_write", CallId::clEnqueueSVMMemcpy, Verb::copy, Operand::svm, Operand::host},
    {"svm_read", CallId::clEnqueueSVMMemcpy, Verb::copy, Operand::host, Operand::svm},
    {"svm_copy", CallId::clEnqueueSVMMemcpy, Verb::copy, Operand::svm, Operand::svm},
    {"svm_fill", CallId::clEnqueueSVMMemFill, Verb::fill, Operand::svm, Operand::none},
    {"svm_map", CallId::clEnqueueSVMMap, Verb::map, Operand::none, Operand::svm},
    {"svm_migrate", CallId::clEnqueueSVMMigrateMem, Verb::migrate, Operand::svm, Operand::none},
    {"svm_kernel", CallId::clEnqueueNDRangeKernel, Verb::launch, Operand::svm, Operand::svm},
    {"usm_write", CallId::clEnqueueMemcpyINTEL, Verb::copy, Operand::usm, Operand::host},
    {"usm_read", CallId::clEnqueueMemcpyINTEL, Verb::copy, Operand::host, Operand::usm},
    {"usm_copy", CallId::clEnqueueMemcpyINTEL, Verb::copy, Operand::usm, Operand::usm},
    {"usm_fill", CallId::clEnqueueMemFillINTEL, Verb::fill, Operand::usm, Operand::none},
    {"usm_kernel", CallId::clEnqueueNDRangeKernel, Verb::launch, Operand::usm, Operand::usm},
    {"copy", CallId::clCommandCopyBufferKHR, Verb::copy, Operand::buffer, Operand::buffer},
    {"copy_rect", CallId::clCommandCopyBufferRectKHR, Verb::copy_rect, Operand::buffer, Operand::buffer},
    {"fill", CallId::clCommandFillBufferKHR, Verb::fill, Operand::buffer, Operand::none},
    {"kernel", CallId::clCommandNDRangeKernelKHR, Verb::launch, Operand::buffer, Operand::buffer},
    {"copy_image", CallId::clCommandCopyImageKHR, Verb::copy, Operand::image, Operand::image},
    {"image_to_buffer", CallId::clCommandCopyImageToBufferKHR, Verb::copy, Operand::buffer, Operand::image},
    {"buffer_to_image", CallId::clCommandCopyBufferToImageKHR, Verb::copy, Operand::image, Operand::buffer},
    {"fill_image", CallId::clCommandFillImageKHR, Verb::fill, Operand::image, Operand::none},
    {"svm_copy", CallId::clCommandSVMMemcpyKHR, Verb::copy, Operand::svm, Operand::svm},
    {"svm_fill", CallId::clCommandSVMMemFillKHR, Verb::fill, Operand::svm, Operand::none},
};

bool always(C /*command*/) { return true; }
bool has_objects(C c) { return c.has(Operand::buffer) || c.has(Operand::image); }
bool has_image_choice(C c) { return c.has(Operand::image) && c.verb != Verb::launch; }
bool is_queued(C c) { return !c.is_recorded(); }
bool has_size(C c) { return !c.has_region() && c.verb != Verb::migrate && c.verb != Verb::launch; }
bool has_offset(C c, Operand side) {
  return side >= Operand::buffer && side != Operand::image && c.verb != Verb::migrate &&
         c.verb != Verb::copy_rect;
}
bool has_origin(C c, Operand side) {
  return c.has_region() && (c.verb == Verb::copy_rect || side == Operand::image);
}

// In the order of the choices.
constexpr Factor factor_rows[] = {
    {image_2d, has_image_choice},
    {four_bytes, has_image_choice},
    {whole_buffer, [](C c) { return c.has(Operand::buffer); }},
    {plain, has_objects},
    {read_write, has_objects},
    {host_unrestricted, has_objects},
    {coarse_grain, [](C c) { return c.has(Operand::svm); }},
    {device_usm, [](C c) { return c.has(Operand::usm); }},
    {of_both, [](C c) { return c.to == c.from && has_objects(c); }},
    {written, has_objects},
    {in_order, is_queued},
    {first_device, [](C c) { return is_queued(c) && !c.has(Operand::usm); }},
    {idle, is_queued},
    {waits_for_nothing, is_queued},
    {non_blocking, [](C c) { return signature_of(c.call).index_of('b') >= 0; }},
    {own_thread, always},
    {small, has_size},
    {source_at_start, [](C c) { return has_offset(c, c.from); }},
    {target_at_start, [](C c) { return has_offset(c, c.to); }},
    {before_the_end, [](C c) { return c.verb != Verb::migrate; }},
    {one_row, [](C c) { return c.has_region(); }},
    {source_at_corner, [](C c) { return has_origin(c, c.from); }},
    {target_at_corner, [](C c) { return has_origin(c, c.to); }},
    {no_pitch, [](C c) { return c.verb == Verb::copy_rect || (c.has_region() && c.has(Operand::host)); }},
    {aligned_host, [](C c) { return c.has(Operand::host); }},
    {pattern_of_1, [](C c) { return c.verb == Verb::fill && c.to != Operand::image; }},
    {map_to_read, [](C c) { return c.verb == Verb::map; }},
    {to_device, [](C c) { return c.verb == Verb::migrate; }},
    {choice_count, nullptr},
};

// The traits that a choice gives the command's call, and what it needs of the device.
constexpr struct ChoiceRow {
  Choice choice;
  Traits traits;
  u32 version = 100;
  u64 capabilities = 0;
} choice_rows[] = {
    {image_2d, T::image_2d},
    {image_3d, T::image_3d, 100, images_3d},
    {image_2d_array, T::image_2d_array, 120},
    {image_1d, T::image_1d, 120},
    {image_1d_array, T::image_1d_array, 120},
    {image_1d_buffer, T::buffer_image, 120},
    {four_bytes, T::wide_pixel},
    {one_byte, T::one_channel},
    {unorm, T::normalized},
    {bgra, T::reordered_channels},
    {halves, T::half_float},
    {floats, T::float_channels},
    {packed, T::packed},
    {sub_buffer_at_start, T::sub_buffer, 110},
    {sub_buffer_inside, {T::sub_buffer, T::sub_origin}, 110},
    {use_host_ptr, {T::host_ptr, T::use_host_ptr}},
    {alloc_host_ptr, {T::host_ptr, T::alloc_host_ptr}},
    {copy_host_ptr, {T::host_ptr, T::copy_host_ptr}},
    {alloc_copy_host_ptr, {T::host_ptr, T::alloc_host_ptr, T::copy_host_ptr}},
    {read_only, T::read_only},
    {write_only, T::write_only},
    {host_restricted, T::host_access, 120},
    {fine_grain, T::fine_grain, 200, svm_fine},
    {device_usm, T::usm_device},
    {host_usm, T::usm_host, 100, usm_host},
    {shared_usm, T::usm_shared, 100, usm_shared},
    {mapped, T::was_mapped},
    {migrated, T::was_migrated, 120},
    {migrated_to_host, {T::was_migrated, T::was_migrated_to_host}, 120},
    {used_on_other_queue, T::from_other_queue},
    {profiling, T::profiling},
    {out_of_order, T::out_of_order, 100, out_of_order_queues},
    {out_of_order_profiling, {T::out_of_order, T::profiling}, 100, out_of_order_queues},
    {busy, T::busy_queue},
    {flushed, {T::busy_queue, T::after_flush}},
    {after_own_event, T::wait_list},
    {after_other_queue, {T::wait_list, T::event_of_other_queue}},
    {after_several_events, {T::wait_list, T::several_events}},
    {after_user_event, {T::wait_list, T::user_event}, 110},
    {after_marker, {T::wait_list, T::behind_marker}, 120},
    {after_barrier, T::behind_barrier, 120},
    {non_blocking, T::non_blocking},
    {blocking, T::blocking},
    {second_thread, T::thread, 110},
    {tiny_and_odd, T::unaligned_size},
    {above_4_kib, T::size_4k},
    {above_64_kib, {T::size_4k, T::size_64k}},
    {above_1_mib, {T::size_4k, T::size_64k, T::size_1m}},
    {source_aligned, {T::origin, T::source_x}},
    {source_odd, {T::origin, T::source_x, T::unaligned_offset}},
    {source_far, {T::origin, T::source_x, T::offset_64k}},
    {target_aligned, {T::origin, T::target_x}},
    {target_odd, {T::origin, T::target_x, T::unaligned_offset}},
    {target_far, {T::origin, T::target_x, T::offset_64k}},
    {to_the_end, T::to_last_byte},
    {several_rows, T::rows},
    {several_slices, {T::rows, T::slices}},
    {long_rows, T::long_side},
    {source_x, {T::origin, T::source_x}},
    {source_y, {T::origin, T::source_y}},
    {source_z, {T::origin, T::source_z}},
    {source_xyz, {T::origin, T::source_x, T::source_y, T::source_z}},
    {target_x, {T::origin, T::target_x}},
    {target_y, {T::origin, T::target_y}},
    {target_z, {T::origin, T::target_z}},
    {target_xyz, {T::origin, T::target_x, T::target_y, T::target_z}},
    {no_pitch, T::default_pitch},
    {row_pitch, {T::row_pitch, T::default_pitch}},
    {both_pitches, {T::row_pitch, T::slice_pitch}},
    {unaligned_host, T::unaligned_pointer},
    {mapping_as_host, T::mapped_pointer},
    {pattern_of_4, T::long_pattern},
    {pattern_of_64, T::long_pattern},
    {map_to_read, T::map_read},
    {map_to_write, T::map_write},
    {map_for_both, {T::map_read, T::map_write}},
    {map_to_invalidate, T::map_invalidate, 120},
    {to_host, T::to_host},
};

constexpr struct {
  Choice choice;
  cl_image_format id;
} formats[] = {{four_bytes, {CL_RGBA, CL_UNSIGNED_INT8}},
               {four_words, {CL_RGBA, CL_UNSIGNED_INT32}},
               {one_byte, {CL_R, CL_UNSIGNED_INT8}},
               {unorm, {CL_RGBA, CL_UNORM_INT16}},
               {bgra, {CL_BGRA, CL_UNORM_INT8}},
               {halves, {CL_RGBA, CL_HALF_FLOAT}},
               {floats, {CL_RGBA, CL_FLOAT}},
               {packed, {CL_RGB, CL_UNORM_SHORT_565}}};

bool is_offered(const Context& context, C command) {
  const DeviceFacts& device = context.facts;
  const auto unless = [&](bool needed, u64 capabilities) { return !needed || device.has(capabilities); };
  Line why;
  if (command.verb == Verb::launch && !context.programs.offers(kernels::paths, why)) return false;
  // The kernels for images are only ever built from source, and need OpenCL C 1.2.
  if (command.verb == Verb::launch && command.has(Operand::image) &&
      (device.version < 120 || !device.has(compiler)))
    return false;
  return device.version >= version_of(command.call) && unless(command.has(Operand::image), images) &&
         unless(command.has(Operand::svm), svm_coarse) && unless(command.has(Operand::usm), usm_device) &&
         unless(command.is_recorded(), command_buffers | command_buffer_version_known) &&
         unless(command.is_recorded() && command.has(Operand::svm), recorded_svm);
}

Choices set_of(std::initializer_list<Choice> list) {
  Choices set;
  for (const Choice choice : list) set[choice] = true;
  return set;
}

}  // namespace

Span<const CommandRow> commands() { return command_rows; }

Span<const Factor> factors() { return factor_rows; }

Choices illegal_for(C command) {
  Choices illegal;
  const bool only_writes_target = command.to >= Operand::buffer && command.verb != Verb::migrate;
  illegal[never_used] = !only_writes_target;
  // An offset into a buffer is whole pixels.
  if (command.has(Operand::image)) illegal |= set_of({source_odd, target_odd});
  return illegal;
}

Choices illegal_with(Choice choice) {
  const Choices with_z = set_of({several_slices, source_z, source_xyz, target_z, target_xyz, both_pitches});
  const Choices with_y = with_z | set_of({several_rows, source_y, target_y});
  switch (choice) {
    case image_2d:
    case image_1d_array: return with_z;
    case image_1d:
    case image_1d_buffer: return with_y;
    // Host memory for pixels is aligned to a pixel.
    case four_words:
    case floats: return set_of({unaligned_host});
    case never_used: return set_of({use_host_ptr, copy_host_ptr, alloc_copy_host_ptr, of_source});
    case host_restricted: return set_of({mapped, map_for_both});
    case after_user_event: return set_of({blocking});
    case pattern_of_64: return set_of({tiny_and_odd, target_odd});
    default: return {};
  }
}

Traits traits_of(C command, const Choices& draw) {
  Traits traits = traits_of_function(command.call).traits;
  traits.add_if(command.has(Operand::buffer), T::buffer);
  traits.add_if(command.has(Operand::image), T::image);
  traits.add_if(command.has(Operand::svm), T::svm);
  traits.add_if(command.has(Operand::usm), T::usm);
  for (const ChoiceRow& row : choice_rows) {
    if (draw[row.choice]) traits |= row.traits;
  }
  // The record of calls derives these only from a memory object's offset and size, which a kernel gets as
  // mere numbers.
  if (!has_objects(command) || !has_size(command)) traits = traits.without(T::to_last_byte);
  if (command.is_recorded()) traits = traits.without(T::from_other_queue);
  if (command.verb != Verb::launch) return traits;
  return traits.without(
      {T::origin, T::source_x, T::target_x, T::unaligned_offset, T::offset_64k, T::from_other_queue});
}

Format format_in(const Choices& draw) {
  for (const auto& [choice, id] : formats) {
    if (draw[choice]) return format_of(id.image_channel_order, id.image_channel_data_type);
  }
  return format_of(CL_RGBA, CL_UNSIGNED_INT32);
}

Offer offer_of(const Context& context, u64 largest_operand) {
  const DeviceFacts& device = context.facts;
  Offer offer;
  offer.choices.set();
  for (const ChoiceRow& row : choice_rows)
    offer.choices[row.choice] = device.version >= row.version && device.has(row.capabilities);
  for (const auto& [choice, id] : formats) {
    offer.choices[choice] =
        device.has(images) && (context.handle == nullptr ||
                               lists_format(context, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE,
                                            format_of(id.image_channel_order, id.image_channel_data_type)));
  }
  offer.choices[second_device] = context.devices.size() > 1;
  offer.choices[above_1_mib] = largest_operand >= 2 * MiB;
  offer.choices[above_64_kib] = largest_operand >= 192 * KiB;
  if (device.custom) offer.choices &= ~set_of({profiling, out_of_order_profiling});
  for (size_t i = 0; i < count_of(command_rows); ++i)
    offer.commands |= u64{is_offered(context, command_rows[i])} << i;
  return offer;
}

}  // namespace clmemtest::pairs
