#include "cl/kernels.hpp"

#include <sys/mman.h>

#include <cstring>

#include "embedded.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile buffer_file{embedded::buffer};
constexpr KernelFile image_file{embedded::image};

bool succeeded(cl_int error, Line& why) {
  if (error != CL_SUCCESS) why.add("%s returned %s", call_name(last_call().id), error_text(error).c_str());
  return error == CL_SUCCESS;
}

void trace_source(const char* source) {
  while (*source != '\0') {
    const size_t length = strcspn(source, "\n");
    trace("source %.*s", static_cast<int>(length), source);
    source += source[length] == '\n' ? length + 1 : length;
  }
}

}  // namespace

namespace kernels {
constexpr KernelId pattern_fill{&buffer_file, "pattern_fill_v1"};
constexpr KernelId pattern_check{&buffer_file, "pattern_check_v1"};
constexpr KernelId pattern_recheck{&buffer_file, "pattern_recheck_v1"};
constexpr KernelId pattern_invert{&buffer_file, "pattern_invert_v1"};
constexpr KernelId fold_records{&buffer_file, "fold_records_v1"};
constexpr KernelId copy_bytes{&buffer_file, "copy_bytes_v1"};
constexpr KernelId add_words{&buffer_file, "add_words_v1"};
constexpr KernelId follow_pointers{&buffer_file, "follow_pointers_v1"};
constexpr KernelId image_fill{&image_file, "image_fill_v1"};
constexpr KernelId image_check{&image_file, "image_check_v1"};
constexpr const KernelId* path_list[] = {&pattern_fill, &pattern_check, &copy_bytes};
constexpr KernelList paths = path_list;
}  // namespace kernels

Span<const u8> embedded_kernel_binary() {
  return {reinterpret_cast<const u8*>(embedded::kernel_binary), sizeof embedded::kernel_binary - 1};
}

void Programs::attach(cl_context context, const Devices* devices, const DeviceFacts* facts) {
  context_ = context;
  devices_ = devices;
  facts_ = facts;
}

bool Programs::build(cl_program program, const char* options, Line& why) const {
  if (succeeded(api.clBuildProgram(program, 0, nullptr, options, nullptr, nullptr), why)) return true;
  char log[32 * KiB] = {};
  api.clGetProgramBuildInfo(program, (*devices_)[0], CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, nullptr);
  if (*trim(log) != '\0') why.add(": %.700s", trim(log));
  return false;
}

cl_program Programs::compile(Span<const char* const> sources, const char* options, Line& why) const {
  Line all_options("%s", options);
  if (facts_->runs_items_in_turn) all_options.add(" -DCLMEMTEST_CPU");
  if (!facts_->has(images_3d)) all_options.add(" -DCLMEMTEST_NO_3D_IMAGES");
  if (!facts_->has(image_array_writes)) all_options.add(" -DCLMEMTEST_NO_2D_ARRAY_WRITES");
  Text<64 * KiB> text;
  for (const char* part : sources) {
    const size_t expected_size = text.size() + strlen(part);
    if (text.append(part).size() != expected_size)
      stop_with_internal_error("the source of a program is too long");
  }
  const char* source = text.c_str();
  trace_source(source);
  cl_int error = CL_SUCCESS;
  cl_program program = api.clCreateProgramWithSource(context_, 1, &source, nullptr, &error);
  return succeeded(error, why) && build(program, all_options.c_str(), why) ? program : nullptr;
}

bool Programs::must_build(const KernelId& id) const {
  bool known = from_binary_ || (combined_ != nullptr && id.file->portable);
  for (const Built& built : built_) known = known || built.file == id.file;
  return !known;
}

cl_program Programs::program_with(const KernelId& id, Line& why, const char* options) {
  if (must_build(id)) {
    const char* const sources[] = {embedded::pattern, id.file->source};
    cl_program program = compile(sources, Line("%s%s", id.file->options, options).c_str(), why);
    if (!id.file->single_use) built_.add({id.file, program});
    return program;
  }
  for (const Built& built : built_) {
    if (built.file != id.file) continue;
    if (built.program == nullptr) why.add("the file with %s has failed to build before", id.name);
    return built.program;
  }
  return combined_;
}

Programs::KernelState& Programs::state_of(const char* name) const {
  for (KernelState& state : kernels_) {
    if (state.name == name) return state;
  }
  if (!from_binary_ || combined_ == nullptr) return kernels_.add({name, false, false});
  const TimingDependent only_at_first_use;
  cl_int error = CL_SUCCESS;
  cl_kernel kernel = api.clCreateKernel(combined_, name, &error);
  if (error == CL_SUCCESS) api.clReleaseKernel(kernel);
  return kernels_.add({name, error == CL_SUCCESS, false});
}

bool Programs::is_first_launch(const KernelId& id) {
  KernelState& state = state_of(id.name);
  const bool first = !state.launched || id.file->single_use;
  state.launched = true;
  return first;
}

bool Programs::offers(KernelList list, Line& why) const {
  const u64 needed = from_binary_ ? host_byte_order : host_byte_order | compiler;
  const u64 lacking = needed & ~facts_->capabilities;
  if (lacking != 0) {
    why.add("%s", missing_capability_text(lacking));
    return false;
  }
  for (const KernelId* id : list) {
    if (!from_binary_ || state_of(id->name).in_binary) continue;
    why.add("no kernel %s in the binary; %s", id->name,
            id->file->portable ? "see --kernel-binary" : "it is only ever built from source");
    return false;
  }
  return true;
}

bool Programs::load_binary(Span<const u8> binary, Line& why) {
  from_binary_ = true;
  size_t sizes[most_devices] = {};
  const u8* binaries[most_devices] = {};
  for (size_t i = 0; i < devices_->size(); ++i) {
    sizes[i] = binary.size();
    binaries[i] = binary.begin();
  }
  cl_int error = CL_SUCCESS;
  cl_program program = api.clCreateProgramWithBinary(context_, devices_->size(), devices_->begin(), sizes,
                                                     binaries, nullptr, &error);
  if (!succeeded(error, why) || !build(program, "", why)) {
    why.add("; the binary is cut short, or for another device or driver");
    return false;
  }
  combined_ = program;
  for (const char* name : embedded::portable_kernels) {
    if (state_of(name).in_binary) return true;
  }
  why.add("it has none of this version's kernels, such as %s; build it again from clmemtest-kernels.cl",
          kernels::pattern_fill.name);
  return false;
}

bool Programs::export_binary(Callback<bool(Span<const u8>)> take, Line& why) {
  cl_program program = compile(embedded::portable_sources, "", why);
  size_t size = 0;
  if (program == nullptr ||
      !succeeded(api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), why)) {
    return false;
  }
  combined_ = program;
  // The binary gets a mapping of its own, since it may be far larger than the arena.
  void* binary = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (binary == MAP_FAILED) {
    why.add("the driver offers a binary of %s, which cannot be saved", size_text(size).c_str());
    return false;
  }
  const bool taken =
      succeeded(api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr), why) &&
      take({static_cast<const u8*>(binary), size});
  munmap(binary, size);
  return taken;
}

}  // namespace clmemtest
