// The host and the device write neighbouring bytes, or with atomics the same bytes. Neither may undo the
// other's writes.
#include <cstring>

#include "embedded.hpp"
#include "harness/objects/svm.hpp"
#include "suites/common/load.hpp"
#include "suites/flight/memory_kinds.hpp"

namespace clmemtest {
namespace {

struct NeighbourCase {
  const char* name;
  MemoryKind kind;
  CopyMethod method;
};
// The widths of the stripes. Neighbours then share a word, share a cache line, have whole lines, or share a
// page.
constexpr u64 widths[] = {1, 24, 64, 1500};
constexpr u64 stripes = 8;

void write_by_turns(const Case& c, const NeighbourCase& variant, u64 width) {
  const Mem mem = make_memory(c, variant.kind, stripes * width);
  const Mem new_data = similar_object(c, mem);
  for (u64 round = 0; round < 2; ++round) {
    // The stripes are written upwards and then downwards, since each write hides an overrun of the one before
    // it in that direction.
    for (u64 turn = 0; turn < stripes; ++turn) {
      const u64 i = round == 0 ? turn : stripes - 1 - turn;
      const Mem stripe = mem.part(i * width, width);
      // On memory that the host cannot access directly, Path::direct maps just this stripe.
      turn % 2 == 0 ? store(c, stripe, Path::direct)
                    : copy_by(c, variant.method, stripe, new_data.part(i * width, width), non_blocking());
    }
    verify(c, mem, round == 0 ? Path::copy : Path::direct);
  }
}

// The host stores to the odd stripes while the device's writes to the even ones are pending. A driver that
// invalidates or writes back whole cache lines loses those stores.
void write_at_the_same_time(const Case& c, const NeighbourCase& variant, u64 width) {
  on_busy_and_idle_device(c, [&](BackgroundLoad& load) {
    const bool in_buffers = variant.kind == MemoryKind::use_host_buffer;
    const Mem mem = make_memory(c, in_buffers ? MemoryKind::host : variant.kind, stripes * width);
    const Mem new_data =
        make_memory(c, variant.kind == MemoryKind::fine_svm ? variant.kind : MemoryKind::buffer, width);
    List<Mem, stripes / 2> targets;
    for (u64 i = 0; i < stripes; i += 2) {
      const Mem stripe = mem.part(i * width, width);
      targets.add(in_buffers ? create_buffer(c, width, use_host, stripe) : stripe);
    }
    const Mem direct = seen_by_host(c, mem);
    load.behind([&] {
      for (const Mem& target : targets) copy_by(c, variant.method, target, new_data, non_blocking());
      flush(c);
      for (u64 i = 1; i < stripes; i += 2) store(c, direct.part(i * width, width));
    });
    finish_behind_marker(c);
    for (const Mem& target : targets) verify(c, target, Path::direct);
    for (u64 i = 1; i < stripes; i += 2) verify(c, mem.part(i * width, width), Path::direct);
  });
}

void neighbours(Test& test, bool at_the_same_time) {
  static constexpr NeighbourCase taking_turns[] = {
      {"plain.kernel", MemoryKind::buffer, CopyMethod::kernel},
      {"plain.copy", MemoryKind::buffer, CopyMethod::command},
      {"use_host_ptr.kernel", MemoryKind::use_host_buffer, CopyMethod::kernel},
      {"use_host_ptr.copy", MemoryKind::use_host_buffer, CopyMethod::command},
      {"alloc_host_ptr.kernel", MemoryKind::alloc_host_buffer, CopyMethod::kernel},
      {"coarse_svm.kernel", MemoryKind::coarse_svm, CopyMethod::kernel},
      {"fine_svm.kernel", MemoryKind::fine_svm, CopyMethod::kernel},
  };
  static constexpr NeighbourCase side_by_side[] = {
      {"host.read", MemoryKind::host, CopyMethod::command},
      {"host.read_rect", MemoryKind::host, CopyMethod::rect},
      {"use_host_ptr.kernel", MemoryKind::use_host_buffer, CopyMethod::kernel},
      {"use_host_ptr.copy", MemoryKind::use_host_buffer, CopyMethod::command},
      {"fine_svm.kernel", MemoryKind::fine_svm, CopyMethod::kernel},
      {"fine_svm.copy", MemoryKind::fine_svm, CopyMethod::command},
  };
  using Variants = Span<const NeighbourCase>;
  for (const NeighbourCase& variant : at_the_same_time ? Variants(side_by_side) : Variants(taking_turns)) {
    for (const u64 width : widths) {
      run_case(test, variation_if(width != 1, {"%s.width_%llu", variant.name, width}), [&](const Case& c) {
        (at_the_same_time ? write_at_the_same_time : write_by_turns)(c, variant, width);
      });
    }
  }
}

constexpr KernelFile atomics_file{embedded::shared_atomics, "", false};
constexpr KernelId add_shared{&atomics_file, "add_shared"};

bool has_svm_atomics(const Case& c) {
  cl_device_id device = c.queue->device;
  // From OpenCL 3.0 on, the memory scope that includes the host is an optional feature.
  bool has_scope = c.device.claimed_version < 300;
  cl_name_version features[128] = {};
  if (!has_scope)
    api.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, nullptr);
  for (const cl_name_version& feature : features)
    has_scope = has_scope || strcmp(feature.name, "__opencl_c_atomic_scope_all_devices") == 0;
  return has_scope &&
         (device_value<cl_bitfield>(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_ATOMICS) != 0;
}

// Adds `value` to each word. Then, for as long as the kernel runs, it adds and subtracts other amounts, as
// the kernel does.
void add_on_host(const Case& c, const Mem& sums, u32 value, cl_event kernel) {
  if (!c.ok()) return;
  trace("atomic_add %s %llu 0x%x %s", place_of(sums.pointer()).c_str(), sums.size, value,
        name_of_handle(kernel).text().c_str());
  const TimingDependent timing_dependent;
  const auto add = [&](u32 amount) {
    for (u32& word : Span(reinterpret_cast<u32*>(sums.pointer()), narrow(sums.size / 4)))
      __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
  };
  add(value);
  for (u32 turn = 1; turn < 1000000 && (turn % 256 != 0 || (c.ok() && !is_complete(c, kernel))); ++turn) {
    add(turn);
    add(0 - turn);
  }
}

void shared_atomics(const Case& c) {
  constexpr u64 size = 32;
  if (!has_svm_atomics(c)) return c.skip("no SVM atomics");
  const Mem sums = blank_svm(c, size, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const Mem words = blank_buffer(c, size);
  Kernel kernel(c, add_shared, opencl_c_2_option(c));
  kernel.arg(sums).arg(words).range(size / 4);
  for (size_t round = 0; round < 8; ++round) {
    const Addition addition = fresh_addition(c, true);
    store(c, sums, Path::direct, addition.a);
    store(c, words, Path::transfer, addition.b);
    cl_event done = nullptr;
    kernel.launch(chained(done));
    mark_written(c, sums, Path::kernel);
    add_on_host(c, sums, addition.value, done);
    wait_for(c, done);
    track(c, sums, addition.sum);
    verify(c, sums, Path::direct);
  }
}

constexpr Row rows[] = {
    {"flight_neighbours_by_turns", "host and device write neighbouring bytes by turns", need::nothing,
     with<neighbours, false>},
    {"flight_neighbours_at_once", "the host writes next to bytes that a busy device is about to write",
     need::nothing, with<neighbours, true>},
    {"flight_svm_atomics", "host and kernel add to the same words of SVM at once",
     need::capability(svm_fine) | need::kernel(add_shared) | mark::costly, shared_atomics,
     Rule::svm_atomics_are_shared},
};

}  // namespace

extern constexpr Suite flight_neighbours_tests{rows, Rule::neighbours_stay};

}  // namespace clmemtest
