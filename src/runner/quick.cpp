#include "runner/quick.hpp"

#include <fnmatch.h>

#include <cstring>

#include "base/text.hpp"

namespace clmemtest {
namespace {

// A glob for tests, then globs for those of their cases that run, if any. The first line that matches counts.
// Left out are what needs much memory, a kernel file or a context of its own, and more of the same.
// tests/test_quick.py holds this against the planted faults.
constexpr char choice[] = R"(
*_[24]gib*
*_far_*
arg_threads
map_threads_*
flags_host_*_errors       *.plain
*_empty_errors            copy.x.dst write.x all
*_errors                  *
*_non_blocking
flight_host_large         *file.write two_mappings.write
life_leak_large_*         fill copy_rect copy_image svm_copy
rect_large_*              5x4100x1 65537x3x1
*_large*                  largest to_host all device.largest
flags_*_snapshot          size_4096.*
flags_*_transfers         plain.*
flags_host_*              plain.default.*
flags_queries             plain.* use_host_ptr.default
flags_*_ptr               size_4099
transfer_model
transfer_routes_*_ptr     in_map.out_transfer in_transfer.out_map
transfer_uniform_data     zeros
transfer_many_buffers
transfer_routes_plain     *
transfer_immutable        *
transfer_*                all *size_1 *size_17* *_65537 *random_[0-3]
fill_nearly_uniform       pattern_32.*
fill_pattern_[0-9]*       size_1 *_65537 random_[0-3]
rect_*_[23]d              *padded.src_*padded *zero_zero* *padded_zero*
rect_exact_*              dst_padded_padded.*
map_repeated
map_misaligned_host_ptr   skew_[14].size_61
map_other_queue
map_*                     *_65537 *random_[0-3] use_host_ptr
sub_alignment             origin_1.*
sub_inheritance           *.none.plain
sub_*_devices             plain
sub_*                     plain* use_host_ptr.inner all up
image_*_kernel_*
image_*_pitch             *
image_*_shared            *
image_2d_transfer         r.* a.* rgba.*
image_[123]d_*            r.unorm_int8* rgba.unsigned_int8* rgba.float*
image_immutable           rgba.unsigned_int8
image_longest_sides       2d.*
svm_*_copy                random_[0-3]
svm_coarse_fill           random_[0-3]
svm_*_fill                random_0
svm_*_migrate
svm_*_map                 random_[0-3]
migrate_*_ptr             read_write.*
migrate_lists             objects_3.*
migrate_images
migrate_equal_partition
migrate_*_device*         a_other.b_other.* a_random.b_random.*
migrate_affinity_*        a_other.b_other.sum_user
order_user_event_*        *[a-z] fill.*
order_blocking_*          *[a-z]
order_*                   *fill* write_rect svm_unmap
life_leak_small_*         fill* write_rect migrate
life_release_in_use_*     copy copy_image
cmdbuf_pipeline_one_queue *
cmdbuf_pipeline_*
cmdbuf_remap_*
cmdbuf_replays
p2p_amd_*                 *
p2p_*_offsets             random_[0-3]
p2p_host_4mib
usm_copy                  *_65537 random_[0-3]
speed_migrate
speed_*                   largest
alloc_*_image*
arg_launches              *.held some.*
arg_images
arg_image_lanes
arg_samplers
arg_values
arg_limits
arg_mutable_range
flight_chains             copy.* kernel.one_queue
flight_wait_lists         *migrate fill_image
flight_svm_atomics
flight_host_small         *.write *.use_host_ptr read_only.write_rect
flight_reuse_*            size_64.copy
flight_stale_*            *.transfer.*.kernel *.kernel.*.transfer
flight_neighbours_*       *.width_24
model_devices_*
model_everything          gated_0
model_buffers             gated_0
model_*                   graph_0
kernel_local              size_* largest_argument
kernel_constant           *
kernel_private            *
kernel_ranges             *
kernel_branches           *
kernel_*
*                         *
)";

// Copies the word at `at`, and steps to the next. Empty at the end of a line.
Word take_word(const char*& at) {
  const size_t length = strcspn(at, " \n");
  const Word word("%.*s", static_cast<int>(length), at);
  at += length + strspn(at + length, " ");
  return word;
}

// The rest of the test's line.
const char* globs_for(const char* test) {
  static const char* latest_test;
  static const char* globs;
  if (test == latest_test) return globs;
  latest_test = test;
  // The last line matches all.
  for (globs = choice; fnmatch(take_word(globs).c_str(), test, 0) != 0;) globs = strchr(globs, '\n') + 1;
  return globs;
}

}  // namespace

bool is_quick_test(const char* test) { return *globs_for(test) != '\n'; }

bool is_quick_case(const char* test, const char* name) {
  for (const char* globs = globs_for(test); *globs != '\n';) {
    if (fnmatch(take_word(globs).c_str(), name, 0) == 0) return true;
  }
  return false;
}

}  // namespace clmemtest
