#include "cl/kernels.hpp"

#include <sys/mman.h>

#include "embedded.hpp"

namespace clmemtest {
namespace {

constexpr const char* kernel_names[] = {
    "pattern_fill_v1", "pattern_check_v1",   "pattern_invert_v1",  "fold_records_v1",   "copy_bytes_v1",
    "add_words_v1",    "follow_pointers_v1", "image_fill_v1",      "image_check_v1",    "read_1d_v1",
    "write_1d_v1",     "read_1d_buffer_v1",  "write_1d_buffer_v1", "read_1d_array_v1",  "write_1d_array_v1",
    "read_2d_v1",      "write_2d_v1",        "read_2d_array_v1",   "write_2d_array_v1", "read_3d_v1",
};
static_assert(count_of(kernel_names) == static_cast<size_t>(KernelId::count));

bool succeeded(cl_int error, const char* call, Line& why) {
  if (error != CL_SUCCESS) why.add("%s returned %s", call, error_text(error).c_str());
  return error == CL_SUCCESS;
}

}  // namespace

const char* kernel_name(KernelId id) { return kernel_names[static_cast<size_t>(id)]; }

Span<const u8> embedded_kernel_binary() {
  return {reinterpret_cast<const u8*>(embedded::kernel_binary), sizeof embedded::kernel_binary - 1};
}

void Programs::attach(cl_context context, const Devices* devices, const Facts* facts) {
  context_ = context;
  devices_ = devices;
  facts_ = facts;
  from_source_ = true;
}

bool Programs::build(cl_program program, Line& why) const {
  const char* options = from_source_ && !facts_->has(images_3d) ? "-DCLMEMTEST_NO_3D_IMAGES" : "";
  if (succeeded(api.clBuildProgram(program, 0, nullptr, options, nullptr, nullptr), "clBuildProgram", why))
    return true;
  char log[32 * KiB] = {};
  api.clGetProgramBuildInfo(program, (*devices_)[0], CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, nullptr);
  if (*trim(log) != '\0') why.add(": %.700s", trim(log));
  return false;
}

cl_program Programs::compile(Span<const char*> sources, Line& why) const {
  cl_int error = CL_SUCCESS;
  cl_program program =
      api.clCreateProgramWithSource(context_, sources.size(), sources.begin(), nullptr, &error);
  return succeeded(error, "clCreateProgramWithSource", why) && build(program, why) ? program : nullptr;
}

cl_program Programs::program_with(KernelId id, Line& why) {
  cl_program& program = programs_[group_of(id)];
  const char* const files[] = {embedded::buffer, embedded::image, embedded::pixels};
  const char* sources[] = {embedded::pattern, files[group_of(id)]};
  if (must_build(id)) program = compile(sources, why);
  return program;
}

bool Programs::offers(KernelSet kernels, Line& why) const {
  if (kernels == 0) return true;
  const u32 lacking = (host_byte_order | (from_source_ ? compiler : 0U)) & ~facts_->features;
  const KernelSet absent = from_source_ ? 0 : kernels & ~in_binary_;
  if (lacking != 0) {
    why.add("%s", lack_text(lacking));
  } else if (absent != 0) {
    why.add("no kernel %s in the binary; see --kernel-binary", kernel_names[__builtin_ctz(absent)]);
  }
  return lacking == 0 && absent == 0;
}

bool Programs::load_binary(Span<const u8> binary, Line& why) {
  from_source_ = false;
  size_t sizes[most_devices] = {};
  const u8* binaries[most_devices] = {};
  for (size_t i = 0; i < devices_->size(); ++i) {
    sizes[i] = binary.size();
    binaries[i] = binary.begin();
  }
  cl_int error = CL_SUCCESS;
  cl_program program = api.clCreateProgramWithBinary(context_, devices_->size(), devices_->begin(), sizes,
                                                     binaries, nullptr, &error);
  if (!succeeded(error, "clCreateProgramWithBinary", why) || !build(program, why)) {
    why.add("; the binary is cut short, or for another device or driver");
    return false;
  }
  for (cl_program& slot : programs_) slot = program;
  for (size_t i = 0; i < count_of(kernel_names); ++i) {
    cl_kernel kernel = api.clCreateKernel(program, kernel_names[i], &error);
    if (error != CL_SUCCESS) continue;
    api.clReleaseKernel(kernel);
    in_binary_ |= kernel_set(i);
  }
  if (in_binary_ != 0) return true;
  why.add("it has none of this version's kernels, such as %s; build it again from clmemtest-kernels.cl",
          kernel_names[0]);
  return false;
}

bool Programs::export_binary(Callback<bool(Span<const u8>)> take, Line& why) {
  const char* sources[] = {embedded::pattern, embedded::buffer, embedded::image, embedded::pixels};
  cl_program program = compile(sources, why);
  size_t size = 0;
  if (program == nullptr ||
      !succeeded(api.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
                 "clGetProgramInfo", why)) {
    return false;
  }
  for (cl_program& slot : programs_) slot = program;
  // Not from the arena, which may be far smaller than a binary.
  void* binary = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (binary == MAP_FAILED) {
    why.add("the driver offers a binary of %s, which cannot be saved", size_text(size).c_str());
    return false;
  }
  const bool taken =
      succeeded(api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr),
                "clGetProgramInfo", why) &&
      take({static_cast<const u8*>(binary), size});
  munmap(binary, size);
  return taken;
}

}  // namespace clmemtest
