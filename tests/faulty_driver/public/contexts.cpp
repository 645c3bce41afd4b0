// Public bugs in the lifetime of a context.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "bugs.hpp"

namespace faulty::bugs {
namespace {

// The contexts that have met the first condition of the bug.
auto& marked = *new std::set<void*>;

bool mark(void* context) {
  const Guard guard(lock);
  return marked.insert(context).second;
}

// The context's own handle and each object in it count one. Kernels count only through their programs.
void crash_if_marked(void* context, size_t most_references, void (*crash)()) {
  const Guard guard(lock);
  const auto refers = [&](const Handle& each) {
    return each.in_context == context && each.kind != Handle::kernel;
  };
  if (marked.count(context) != 0 && count_handles(refers) <= most_references) crash();
}

// A fill with a pattern of 8 to 64 bytes has the context take three references for its own that are not. It
// is destroyed, and fails an assertion, when the end of an object or a command leaves it three or fewer.
// https://github.com/intel/beignet/commit/ad63a53e5f77eb2a09e0e72cbee60298d6ff4d02
void wide_fill_frees_context_early(cl_icd_dispatch& table) {
  table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem mem, const void* pattern, size_t size,
                                 auto... rest) {
    const cl_int error = next.clEnqueueFillBuffer(queue, mem, pattern, size, rest...);
    if (error == CL_SUCCESS && size >= 8 && size <= 64) {
      mark(context_of(queue));
      crash_if_marked(context_of(queue), 3, abort);
    }
    return error;
  };
  after_last_release = [](void*, const Handle& handle) { crash_if_marked(handle.in_context, 3, abort); };
}

// A huge image from host memory is uploaded on a hidden queue. When the context ends, that queue's release
// destroys it a second time.
// https://github.com/intel/beignet/commit/c909b00db08ade0c3cb123e776e52dbef6332596
void context_end_crashes_after_huge_image(cl_icd_dispatch& table) {
  watch_new_images(table, [](cl_mem image, cl_mem_flags flags, const cl_image_desc&) {
    if ((flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0 && is_huge_image(image))
      mark(mem_info<cl_context>(image, CL_MEM_CONTEXT));
  });
  after_last_release = [](void*, const Handle& handle) { crash_if_marked(handle.in_context, 0, segfault); };
}

// Copies and fills run as hidden kernels, whose programs keep the context alive for good.
// https://github.com/intel/beignet/commit/4775abfe1c4d0614cf06be02707b9f2f4eabbc2f
void copy_or_fill_leaks_context() {
  on_enqueue = [](Enqueue& command) {
    const cl_int error = command.make();
    const bool uses_kernel = command.call.rfind("Copy", 0) == 0 || command.call.rfind("Fill", 0) == 0;
    if (error == CL_SUCCESS && uses_kernel && mark(context_of(command.queue)))
      retain_context(context_of(command.queue));
    return error;
  };
}

// If the program releases all that it has while a command runs, the worker thread tears the device down. It
// tries to join itself, which ends the process.
// https://github.com/microsoft/OpenCLOn12/commit/32543d701e60fd0ef2ba5ae6993d6b353527722a
void release_of_all_while_busy_aborts() {
  static auto& running = *new std::set<cl_event>;
  static bool abandoned = false;
  static const auto complete = [](cl_event event, cl_int, void*) {
    {
      const Guard guard(lock);
      if (abandoned && handles().empty()) abort();
      running.erase(event);
    }
    real.clReleaseEvent(event);
  };
  on_enqueue = [](Enqueue& command) {
    // The driver with this bug has neither SVM nor USM.
    if (command.call.rfind("SVM", 0) == 0 || command.call == "USM") return command.make();
    cl_event own = nullptr;
    if (command.event == nullptr) command.event = &own;
    const cl_int error = command.make();
    if (error != CL_SUCCESS) return error;
    if (own == nullptr) real.clRetainEvent(*command.event);
    {
      const Guard guard(lock);
      running.insert(*command.event);
    }
    return real.clSetEventCallback(*command.event, CL_COMPLETE, complete, nullptr);
  };
  after_last_release = [](void*, const Handle&) {
    const Guard guard(lock);
    abandoned = handles().empty() && std::any_of(running.begin(), running.end(), is_unfinished);
  };
}

}  // namespace

void plant_in_contexts(const std::string& name, cl_icd_dispatch& table) {
  if (name == "wide_fill_frees_context_early") wide_fill_frees_context_early(table);
  if (name == "context_end_crashes_after_huge_image") context_end_crashes_after_huge_image(table);
  if (name == "copy_or_fill_leaks_context") copy_or_fill_leaks_context();
  if (name == "release_of_all_while_busy_aborts") release_of_all_while_busy_aborts();
}

}  // namespace faulty::bugs
