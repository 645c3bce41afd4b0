// A driver for tests, given to the program with --library. It passes each call on to the system's OpenCL
// loader, and changes what the comma-separated switches in FAULTY_DRIVER ask for:
//   CALL:MISTAKE   plants a fault or misbehaves, such as write:to_x_dropped or fill:crash
//   DEVICE         simulates other hardware, such as no_compiler
// With no switch it works around the few known faults of PoCL 7.1, so that every test can pass on it.
// switches.cpp lists all switches, and refuses any other.
//
// CALL is a command (write, copy_rect, ... or any), create, context or build. mistakes.cpp lists what can go
// wrong with a command, and misbehaviour.cpp how any call can crash, hang or print. Some that need a word:
//   CALL:eats_memory      never returns, and touches about 200 MiB more each second, up to 6 GiB
//   CALL:repeats          prints the same line at each call
//   CALL:long_sides_refused   CL_OUT_OF_RESOURCES for a region with a side above 65535
//   CALL:2_to_8_mib_refused   CL_OUT_OF_RESOURCES for those sizes only
//   copy_rect:source_sub_origin_for_target   the source sub-buffer's origin stands for the target's
//   svm_free:at_once, svm_free:after_1_ms    an enqueued free ignores its order
//   barriers:only_the_last   a barrier with a wait list ends the one before it, as in PoCL 7.1
//   destructor:refused    no destructor callback can be set
//   hold_COMMAND:PATH     while that file exists, the call prints "holding COMMAND" and waits
//   simulated_time        time passes only while the process is idle: see simulated_clock.cpp
//   gone_if:PATH          there is no platform while that file exists
//   slow_board            correct, but a flush or a new queue, object or user event takes 25 ms, and each
//                         command starts 25 ms after it could. Mistakes about order come that late too
//   card                  an FPGA card on PCIe with XRT's claims: OpenCL 1.0, no compiler, the host's memory.
//                         Buffers need an image, and a bank if it has several. One is resident once it was
//                         migrated to the card or a copy's target; with card:strict only then to the host
//   intel_card            the same with the name and the channels of Intel's runtime, and no need of an image
//   card:lacks_fill, card:lacks_migrate   either card has no such call
//   bad_cell:BANK         a bit is stuck a little above 2 MiB in that bank. Only resident buffers meet it
//   CALL:unimplemented    returns XRT's code for that
#pragma once

// clang-format off
#include "cl/extensions.hpp"
#include <CL/cl_icd.h>
// clang-format on

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace faulty {

namespace ext = clmemtest::ext;
using clmemtest::GiB;
using clmemtest::KiB;
using clmemtest::MiB;

extern cl_icd_dispatch real;
extern cl_platform_id real_platform;
// Guards all state. Never held across a call that may block.
extern std::recursive_mutex lock;
using Guard = std::lock_guard<std::recursive_mutex>;

bool on(const std::string& name);
// The mistake that is switched on for this call, or "".
std::string mistake_of(const std::string& call);
// Crashes, hangs, exits or prints, if `mistake` says so.
void misbehave(const std::string& mistake);
void wait_if_held(const std::string& call);
// Whether misbehaviour.cpp or mistakes.cpp has a row of this name.
bool is_misbehaviour(const std::string& name);
bool is_command_mistake(const std::string& name);

cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out);

template <class T>
T mem_info(cl_mem mem, cl_mem_info what) {
  T value{};
  real.clGetMemObjectInfo(mem, what, sizeof(T), &value, nullptr);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class T>
T queue_info(cl_command_queue queue, cl_command_queue_info what) {
  T value{};
  real.clGetCommandQueueInfo(queue, what, sizeof(T), &value, nullptr);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

inline size_t image_info(cl_mem image, cl_image_info what) {
  size_t value = 0;
  real.clGetImageInfo(image, what, sizeof value, &value, nullptr);
  return value;
}

// What this driver knows of a live memory object.
struct ObjectState {
  cl_mem_flags flags = 0;
  size_t charged = 0;        // against the simulated memory
  bool over_limit = false;   // it fails when it is used
  char* shadowed = nullptr;  // the host pointer, of which the device has a copy
  bool mapped = false;       // at any time
  cl_mem stale = nullptr;    // an old copy
};
ObjectState& state_of(cl_mem mem);
// With the switch pool, says when a map has to make the pool that all mapped objects share.
void join_pool(cl_mem mem);
// In place of a sub-buffer's release. It takes effect at the first sweep that finds it idle.
cl_int defer_sub_buffer_release(cl_mem mem);
void free_idle_sub_buffers();
// False if the simulated memory has no room.
bool charge(size_t bytes);
void leak(size_t bytes);
// Calls it at once or, with the switch late_callbacks, on the thread that makes those.
void call_back_when_due(const std::function<void()>& callback);
// The start of the SVM allocation that holds `pointer`, or null.
char* svm_start(const void* pointer);
void forget_svm(void* start);

bool is_in_mapped_file(const void* pointer);
bool simulates_card();
// Adds to the extensions of each device, with this version.
void offer(const std::string& extension, cl_version version = CL_MAKE_VERSION(1, 0, 0));

void hook_arguments(cl_icd_dispatch& table);
void hook_compiler(cl_icd_dispatch& table);
void hook_updates(cl_icd_dispatch& table);
void hook_card(cl_icd_dispatch& table);
void hook_dram(cl_icd_dispatch& table);
void hook_device(cl_icd_dispatch& table);
void hook_objects(cl_icd_dispatch& table);
void hook_commands(cl_icd_dispatch& table);
void hook_usm(cl_icd_dispatch& table);
void hook_imports(cl_icd_dispatch& table);
void hook_immutable(cl_icd_dispatch& table);
void hook_dependencies(cl_icd_dispatch& table);
void hook_depth_images(cl_icd_dispatch& table);
void hook_leaks(cl_icd_dispatch& table);
void hook_caches(cl_icd_dispatch& table);
void hook_flight(cl_icd_dispatch& table);
void hook_resources(cl_icd_dispatch& table);
void hook_timing(cl_icd_dispatch& table);
void hook_separate_memory(cl_icd_dispatch& table);
void hook_late_work(cl_icd_dispatch& table);
void hook_least_device(cl_icd_dispatch& table);
void hook_public_bugs(cl_icd_dispatch& table);
// Null unless this driver has a call of its own for the name.
void* recording_call(const std::string& name);
void* usm_call(const std::string& name);
void* semaphore_call(const std::string& name);
void* import_call(const std::string& name);
void* peer_call(const std::string& name);

}  // namespace faulty
