// The table from which single commands are drawn, and against which a run's coverage is measured.
//
// A draw is a command and one choice for each factor that applies to it, such as the kind of queue or the
// size. Each command is drawn until every legal pair of its choices has come up. docs/coverage.md says what
// the table leaves out.
#pragma once

#include <bitset>

#include "cl/formats.hpp"
#include "cl/platform.hpp"
#include "cl/traits/traits.hpp"

namespace clmemtest::pairs {

enum class Verb : u8 { copy, copy_rect, fill, map, migrate, launch };
enum class Operand : u8 { none, host, buffer, image, svm, usm };

struct CommandRow {
  const char* name;
  CallId call;
  Verb verb;
  Operand to;
  Operand from;

  bool has(Operand kind) const { return to == kind || from == kind; }
  bool is_recorded() const { return !enqueues_command(call); }
  // Whether it takes origins and a region, rather than offsets and a size.
  bool has_region() const {
    return verb == Verb::copy_rect || (has(Operand::image) && verb != Verb::migrate && verb != Verb::launch);
  }
};
Span<const CommandRow> commands();

// The choices of each factor. The first is the plainest.
// clang-format off
enum Choice : u8 {
  image_2d, image_3d, image_2d_array, image_1d, image_1d_array, image_1d_buffer,
  four_bytes, four_words, one_byte, unorm, bgra, halves, floats, packed,
  whole_buffer, sub_buffer_at_start, sub_buffer_inside,
  plain, use_host_ptr, alloc_host_ptr, copy_host_ptr, alloc_copy_host_ptr,
  read_write, read_only, write_only,
  host_unrestricted, host_restricted,
  coarse_grain, fine_grain,
  device_usm, host_usm, shared_usm,
  of_both, of_source, of_target,  // which of two objects gets the view, the flags and the history
  written, never_used, mapped, migrated, migrated_to_host, used_on_other_queue,
  in_order, profiling, out_of_order, out_of_order_profiling,
  first_device, second_device,
  idle, busy, flushed,
  waits_for_nothing, after_own_event, after_other_queue, after_several_events, after_user_event, after_marker, after_barrier,
  non_blocking, blocking,
  own_thread, second_thread,
  small, tiny_and_odd, above_4_kib, above_64_kib, above_1_mib,
  source_at_start, source_aligned, source_odd, source_far,
  target_at_start, target_aligned, target_odd, target_far,
  before_the_end, to_the_end,
  one_row, one_element, several_rows, several_slices, long_rows,
  source_at_corner, source_x, source_y, source_z, source_xyz,
  target_at_corner, target_x, target_y, target_z, target_xyz,
  no_pitch, row_pitch, both_pitches,
  aligned_host, unaligned_host, mapping_as_host,
  pattern_of_1, pattern_of_4, pattern_of_64,
  map_to_read, map_to_write, map_for_both, map_to_invalidate,
  to_device, to_host,
  choice_count
};
// clang-format on
using Choices = std::bitset<choice_count>;

// The choices and commands that a device allows.
struct Offer {
  Choices choices;
  u64 commands = 0;  // a bit for each of commands()
};
// `largest_operand` is the most bytes that a case can give each of its operands.
Offer offer_of(const Context& context, u64 largest_operand);
// The image format that the draw has chosen.
Format format_in(const Choices& draw);

// No command needs as many draws.
constexpr size_t most_draws = 128;
// Visits draws for the command of this index until no legal pair is missing. Each draw meets as many missing
// pairs as it can, so the first few meet most. If the offer has a second device, only the pairs with that one
// count.
void for_each_draw(const Offer& offer, size_t command, u64 seed, Callback<void(const Choices&)> visit);

// Visits sets of traits that a legal call has together. Every legal pair of the table's traits is in one of
// them.
void for_each_legal_set(const Offer& offer, Callback<void(const Traits&)> visit);

}  // namespace clmemtest::pairs
