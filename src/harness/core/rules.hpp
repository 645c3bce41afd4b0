// The rules that a failed case can break, each with the class of its findings. The host tool's rules.txt
// gives each rule's meaning and its place in the specification.
#pragma once

#include "base/text.hpp"

#define RULES(X)                              \
  X(broken, test_can_run)                     \
  X(data, flags_keep_data)                    \
  X(data, transfer_moves_bytes)               \
  X(data, fill_repeats_pattern)               \
  X(data, fill_copies_pattern)                \
  X(data, call_copies_regions)                \
  X(data, rect_moves_region)                  \
  X(data, map_shows_contents)                 \
  X(data, map_gives_host_pointer)             \
  X(data, map_gives_room)                     \
  X(data, sub_buffer_is_buffer)               \
  X(data, image_keeps_pixels)                 \
  X(data, image_takes_host_pitches)           \
  X(data, image_shares_buffer)                \
  X(data, kernel_converts_pixels)             \
  X(data, kernel_sees_image_sizes)            \
  X(data, sampler_finds_pixels)               \
  X(data, kernel_runs_in_full)                \
  X(data, launch_captures_arguments)          \
  X(data, argument_arrives_whole)             \
  X(data, clone_copies_arguments)             \
  X(data, update_changes_dispatch)            \
  X(data, address_space_holds_data)           \
  X(data, access_has_its_width)               \
  X(data, atomic_is_indivisible)              \
  X(data, pipe_keeps_packets)                 \
  X(data, svm_keeps_data)                     \
  X(data, svm_is_aligned)                     \
  X(data, svm_free_copies_list)               \
  X(data, usm_keeps_data)                     \
  X(data, usm_is_aligned)                     \
  X(data, address_is_buffer)                  \
  X(data, immutable_keeps_data)               \
  X(data, import_shares_memory)               \
  X(data, import_spares_descriptors)          \
  X(data, migration_keeps_data)               \
  X(data, commands_keep_order)                \
  X(data, blocking_call_waits)                \
  X(data, wait_means_complete)                \
  X(data, object_lives_while_used)            \
  X(data, replay_equals_enqueue)              \
  X(data, recording_captures_arguments)       \
  X(data, peer_copy_moves_bytes)              \
  X(data, memory_holds_data)                  \
  X(data, calls_are_thread_safe)              \
  X(data, wait_delivers_data)                 \
  X(data, reads_see_changes)                  \
  X(data, neighbours_stay)                    \
  X(data, svm_atomics_are_shared)             \
  X(data, any_host_pointer_works)             \
  X(data, commands_match_model)               \
  X(data, writes_stay_inside)                 \
  X(crash, legal_call_survives)               \
  X(crash, reused_arguments_survive)          \
  X(crash, device_stays_usable)               \
  X(hang, legal_call_returns)                 \
  X(hang, event_callback_comes)               \
  X(refusal, legal_call_succeeds)             \
  X(refusal, call_returns_result)             \
  X(refusal, extension_has_calls)             \
  X(refusal, kernels_build)                   \
  X(refusal, memory_can_be_used)              \
  X(leak, released_object_is_destroyed)       \
  X(leak, freed_memory_returns)               \
  X(leak, import_lets_go)                     \
  X(leak, memory_stays_bounded)               \
  X(leak, resources_level_off)                \
  X(query, query_tells_creation)              \
  X(query, limits_agree)                      \
  X(query, callbacks_come_once_in_order)      \
  X(query, command_buffer_tells_state)        \
  X(validation, arguments_are_checked)        \
  X(validation, range_is_checked)             \
  X(validation, empty_is_refused)             \
  X(validation, overlap_is_refused)           \
  X(validation, overlapping_maps_are_refused) \
  X(validation, pitch_is_checked)             \
  X(validation, alignment_is_checked)         \
  X(validation, flags_are_checked)            \
  X(validation, host_access_is_enforced)      \
  X(validation, immutable_is_enforced)        \
  X(validation, size_limit_is_checked)

namespace clmemtest {

// In order of severity, the worst first.
enum class FindingClass : u8 { data, crash, hang, refusal, leak, query, validation, broken };

#define ENUMERATOR(kind, name) name,
enum class Rule : u8 { RULES(ENUMERATOR) none };
#undef ENUMERATOR

// These functions take any value that names no rule as Rule::test_can_run, since a rule may come from memory
// that a crashing driver has written over.
FindingClass class_of(Rule rule);
// The rule as the output spells it, such as "sub-buffer-is-buffer".
Word rule_id(Rule rule);
// Whether the rule is clmemtest's own policy. Breaking such a rule is no breach of the specification.
bool is_policy(Rule rule);
const char* class_name(FindingClass kind);

}  // namespace clmemtest
