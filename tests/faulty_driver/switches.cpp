// All switches of FAULTY_DRIVER. One that is not listed here, or could have no effect, ends the process: a
// test with a misspelt fault would else pass without testing anything.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "driver.hpp"

namespace faulty {
namespace {

using Words = std::set<std::string>;

Words split(const std::string& text, char separator = ' ') {
  Words words;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    if (end > start) words.insert(text.substr(start, end - start));
  }
  return words;
}

// Each subject with each value makes a switch SUBJECT:VALUE. With no values, the subject alone is the switch.
// MISTAKE stands for a row of mistakes.cpp, MISBEHAVIOUR for one of misbehaviour.cpp.
struct Row {
  const char* subjects;
  const char* values = "";
  const char* needs = "";  // one of these subjects must be given too
};

#define RECTS "write_rect read_rect copy_rect "
#define IMAGE_COMMANDS \
  "write_image read_image copy_image fill_image image_to_buffer buffer_to_image map_image "
#define COMMANDS                                                                               \
  RECTS IMAGE_COMMANDS                                                                         \
      "write read copy fill map unmap migrate kernel marker barrier replay svm_copy svm_fill " \
      "svm_map svm_unmap svm_migrate svm_free usm_copy usm_fill usm_migrate "

// clang-format off
const Row rows[] = {
    // Commands. A kernel's name stands for its launches alone.
    {"any " COMMANDS, "MISTAKE MISBEHAVIOUR waits_for_user_events_only"},
    {"pattern_fill_v1 pattern_check_v1 pattern_recheck_v1 pattern_invert_v1 fold_records_v1 image_fill_v1 "
     "add_words_v1 copy_bytes_v1 keep", "MISTAKE MISBEHAVIOUR"},
    {"recorded_copy recorded_copy_rect recorded_fill recorded_copy_image recorded_fill_image "
     "recorded_image_to_buffer recorded_buffer_to_image recorded_svm_copy recorded_svm_fill", "MISTAKE MISBEHAVIOUR"},
    {"svm_free", "at_once after_1_ms"},
    {"barriers", "only_the_last"},
    {"peer_copy", "MISTAKE MISBEHAVIOUR corrupts_silently", "amd"},
    // driver.cpp and device.cpp
    {"platforms devices context shared_context build", "MISBEHAVIOUR"},
    {"platforms", "none half_icd2"},
    {"devices", "none"},
    {"context", "refused invalid"},
    {"build", "fails read_imagef_gives_0"},
    {"extensions", "no_calls"},
    {"limits", "zero"},
    {"limits", "disagree", "small_memory"},
    {"gone_if waits_for locks version", "TEXT"},
    {"affinity amd big_endian custom empty_platform gpu hostile_names huge_limits image_from_buffer "
     "lacks_sub_buffers long_extensions many_units no_compiler no_images no_universal_sync small_memory sync_lists"},
    {"endless_extensions", "", "long_extensions"},
    // objects.cpp and execute.cpp
    {"create create_with_properties", "MISBEHAVIOUR aliases use_is_copy copy_is_use copy_short host_access_dropped "
     "read_only_bars_host write_only_bars_host restriction_bars_all pointer_aligned_down"},
    {"create_image create_image_2d create_with_properties", "pitches_dropped slice_pitch_dropped pixels_dropped own_buffer"},
    {"create create_image create_image_2d create_with_properties", "low_limit wrong_error leaks"},
    {"create_sub", "origin_dropped origin_24_bits origin_aligned_down size_to_end flags_dropped detached wrong_error leaks"},
    {"query", "flags_not_inherited size_rounded always_buffer"},
    {"destructor", "refused never late twice at_release"},
    {"svm_alloc", "misaligned"},
    {"svm_alloc", "leaks", "small_memory holds"},
    {"holds", "NUMBER"},
    {"fails_at_enqueue fails_in_event", "", "small_memory holds refuses_near_limit create create_image"},
    {"migrates_nothing pool refuses_near_limit shadows"},
    {"shadows", "stale_at_map stale_at_unmap", "shadows"},
    // timing.cpp, flight.cpp and caches.cpp
    {"slow_board late_kernels simulated_time print_user_events"},
    {"finish", "not_after_flush"},
    {"flush", "refused"},
    {"wait", "first_event_only"},
    {"status", "always_complete"},
    {"callback", "at_once never loses_commands"},
    {"reuse", "at_release"},
    {"pin", "loses_read_only loses_files loses_stack first_mapping_only rows_drift"},
    {"cache", "per_handle misses_kernels"},
    {"lines", "unmap_writes_back read_invalidates"},
    {"atomics", "shadowed"},
    // dependencies.cpp, depth_images.cpp and leaks.cpp
    {"semaphores depth_images"},
    {"semaphore", "wait_ignored", "semaphores"},
    {"maps", "must_block"},
    {"freed_early", "event kernel queue context"},
    {"table", "commands queues objects"},
    {"leak", "busy_queues event_chains context_threads device_memory"},
    // resources.cpp
    {"resources", "tight none"},
    {"embedded staged_writes unpinnable_files"},
    // least_device.cpp, separate_memory.cpp and late_work.cpp
    {"least_limits separate_memory starts_at_flush late_callbacks"},
    {"fewest_features writes_return_early", "", "version"},
    // dram.cpp and card.cpp
    {"dram", "fades droops host_disturbs dma_disturbs flickers crumbles"},
    {"dram", "shrinks", "small_memory holds"},
    {"card intel_card"},
    {"in_soc", "", "card"},
    {"card", "strict lacks_fill lacks_migrate", "card intel_card"},
    {"image", "foreign", "card intel_card"},
    {"bad_cell", "NUMBER", "card intel_card"},
    // arguments.cpp and compiler.cpp
    {"argument", "no_way_back local_size_lost read_late null_ignored bound_once shared 64_bytes_only 64_only "
     "parent_for_sub svm_offset_dropped"},
    {"sampler", "normalized first_stays mirror_repeats"},
    {"image", "as_wide_as_buffer"},
    {"clone", "arguments_lost nulls_lost"},
    {"range", "offset_dropped sizes_16_bits"},
    {"compiler", "store_repeated barriers_dropped local_16_bits private_shared constant_16_bits initializer_dropped "
     "stride_dropped bytes_stored_as_words three_lanes_as_four atomic_returns_new missing_alpha_is_0 slice_dropped "
     "aligned_half3_packed depth_halved"},
    {"pipe", "one_short"},
    // recording.cpp and updates.cpp
    {"recorded_kernel", "lost late_arguments"},
    {"finalize", "lost"},
    {"remap", "commands_lost"},
    {"update", "lost first_only offset_dropped"},
    // usm.cpp, immutable.cpp and imports.cpp
    {"usm_1_2 imports"},
    {"usm_alloc", "misaligned"},
    {"usm_free", "at_once"},
    {"usm_query", "pointer_as_base"},
    {"usm_argument address", "offset_dropped"},
    {"indirect", "not_resident"},
    {"immutable", "is_read_only not_inherited not_for_images data_dropped"},
    {"arm_1_0 tiled_images unreported_dma_buf", "", "imports"},
    {"acquire release", "MISTAKE MISBEHAVIOUR first_only once", "imports"},
    {"acquire", "at_enqueue", "imports"},
    {"import", "cannot_map copies page_aligned_down pitch_dropped whole_pages_written unchecked borrows "
     "leaks_descriptor leaks_mapping closes_twice takes_descriptor", "imports"},
    // public/
    {"public",
     "empty_pointer_list_refused parent_write_crashes_after_sub_buffers "
     "parent_use_crashes_after_sub_buffers enqueued_svm_free_leaks kernel_sees_width_of_buffer "
     "first_pixels_one_slice_only copied_pointer_reported first_pixels_lost_at_depth_0 "
     "flushed_event_of_other_queue_ignored pointer_update_leaks awaited_events_leak "
     "event_of_released_queue_crashes move_between_devices_leaks release_of_all_while_busy_aborts "
     "queue_release_does_not_flush host_pitch_above_size_refused wide_fill_frees_context_early "
     "context_end_crashes_after_huge_image copy_or_fill_leaks_context huge_image_loses_mapped_writes"},
};

// The mistakes that change an argument which only some commands have.
const struct {
  const char* mistakes;
  const char* commands;
} limited[] = {
    {"to_x_dropped origins_10_bits", RECTS "write copy fill write_image copy_image fill_image image_to_buffer "
     "buffer_to_image svm_copy svm_fill usm_copy usm_fill peer_copy"},
    {"from_x_dropped", RECTS "read copy map read_image copy_image image_to_buffer buffer_to_image map_image "
     "svm_copy svm_map usm_copy peer_copy"},
    {"to_y_dropped to_z_dropped", RECTS "write_image copy_image fill_image buffer_to_image"},
    {"from_y_dropped from_z_dropped", RECTS "read_image copy_image image_to_buffer map_image"},
    {"last_row_dropped one_slice_only rows_12_bits", RECTS IMAGE_COMMANDS},
    {"to_pitches_dropped to_slice_dropped zero_pitch_from_other_side", RECTS "read_image"},
    {"from_pitches_dropped from_slice_dropped zero_slice_ignores_row", RECTS "write_image"},
    {"pattern_halved pattern_zeroed pattern_looks_uniform pattern_borrowed", "fill fill_image svm_fill usm_fill"},
    {"red_and_blue_swapped", "fill_image"},
    {"region_borrowed", "copy_rect copy_image"},
    {"list_borrowed", "migrate"},
    {"invalidates invalidates_all", "map map_image svm_map"},
    {"tight_pitch_reported", "map_image"},
    {"returns_early stalls_once_returns_early", "write read write_rect read_rect write_image read_image map map_image "
     "svm_map svm_copy usm_copy"},
};
// clang-format on

std::string subject_of(const std::string& name) { return name.substr(0, name.find(':')); }
std::string value_of(const std::string& name) {
  return name.substr(std::min(subject_of(name).size() + 1, name.size()));
}

bool has(const char* words, const std::string& word) {
  return (' ' + std::string(words) + ' ').find(' ' + word + ' ') != std::string::npos;
}

bool fits_command(const std::string& mistake, std::string command) {
  const std::string recorded = "recorded_";
  if (command.rfind(recorded, 0) == 0) command.erase(0, recorded.size());
  return command == "any" || std::none_of(std::begin(limited), std::end(limited), [&](const auto& limit) {
           return has(limit.mistakes, mistake) && !has(limit.commands, command);
         });
}

bool lists(const Row& row, const std::string& name) {
  const std::string subject = subject_of(name);
  const std::string value = value_of(name);
  if (!has(row.subjects, subject)) return false;
  if (value.empty()) return *row.values == '\0' && name == subject;
  return (has(row.values, value) && isupper(value[0]) == 0) || has(row.values, "TEXT") ||
         (has(row.values, "NUMBER") && std::all_of(value.begin(), value.end(), isdigit)) ||
         (has(row.values, "MISBEHAVIOUR") && is_misbehaviour(value)) ||
         (has(row.values, "MISTAKE") && is_command_mistake(value) && fits_command(value, subject));
}

bool holds_a_command(const std::string& name) {
  const std::string hold = "hold_";
  return name.rfind(hold, 0) == 0 && has(COMMANDS, subject_of(name).substr(hold.size())) &&
         !value_of(name).empty();
}

// Why the switch is refused, or "".
std::string problem_with(const std::string& name, const Words& given) {
  if (holds_a_command(name)) return "";
  const Row* row =
      std::find_if(std::begin(rows), std::end(rows), [&](const Row& each) { return lists(each, name); });
  if (row == std::end(rows)) return "there is no such switch";
  if (name == "simulated_time" && dlsym(RTLD_DEFAULT, "simulated_clock") == nullptr)
    return "it needs libsimulated_clock.so in LD_PRELOAD";
  bool needs_met = *row->needs == '\0';
  for (const std::string& other : given) {
    if (other == name) continue;
    needs_met = needs_met || has(row->needs, subject_of(other));
    const bool rivals =
        subject_of(other) == subject_of(name) && !value_of(other).empty() && !value_of(name).empty();
    // mistake_of() gives one value for a subject. The card's are asked for one by one.
    if (rivals && subject_of(name) != "card") return "it cannot be combined with " + other;
  }
  return needs_met ? "" : std::string("it needs one of: ") + row->needs;
}

const Words& switches() {
  // Never destroyed, since the real driver's threads may call back while the process exits.
  static const Words& given = *[] {
    const char* text = getenv("FAULTY_DRIVER");
    auto* words = new Words(split(text != nullptr ? text : "", ','));
    for (const std::string& name : *words) {
      const std::string problem = problem_with(name, *words);
      if (problem.empty()) continue;
      fprintf(stderr, "faulty driver: refused switch %s: %s\n", name.c_str(), problem.c_str());
      _exit(99);
    }
    return words;
  }();
  return given;
}

}  // namespace

bool on(const std::string& name) { return switches().count(name) != 0; }

std::string mistake_of(const std::string& call) {
  const auto found = switches().lower_bound(call + ":");
  return found != switches().end() && subject_of(*found) == call ? value_of(*found) : "";
}

}  // namespace faulty
