// The kernels of kernels/*.cl, and the programs that hold them in one context.
#pragma once

#include "cl/device.hpp"

namespace clmemtest {

enum class KernelId : u8 {
  pattern_fill,
  pattern_check,
  pattern_invert,
  fold_records,
  copy_bytes,
  add_words,
  follow_pointers,
  image_fill,  // image.cl starts here
  image_check,
  read_1d,  // pixels.cl starts here
  write_1d,
  read_1d_buffer,
  write_1d_buffer,
  read_1d_array,
  write_1d_array,
  read_2d,
  write_2d,
  read_2d_array,
  write_2d_array,
  read_3d,
  count
};

using KernelSet = u32;

template <class... Ids>
constexpr KernelSet kernel_set(Ids... ids) {
  return ((KernelSet{1} << static_cast<u32>(ids)) | ...);
}

// The kernels that put data into a buffer and check it there.
constexpr KernelSet route_kernels =
    kernel_set(KernelId::pattern_fill, KernelId::pattern_check, KernelId::copy_bytes);

const char* kernel_name(KernelId id);
// The binary that the build put into the program; most have none.
Span<const u8> embedded_kernel_binary();

class Programs {
 public:
  void attach(cl_context context, const Devices* devices, const Facts* facts);

  // From here on the kernels are those of the binary alone.
  bool load_binary(Span<const u8> binary, Line& why);
  // Builds all kernels as one program and hands over its binary for the first device.
  bool export_binary(Callback<bool(Span<const u8>)> take, Line& why);

  // False, with the reason for a skip, unless all of the kernels can be had.
  bool offers(KernelSet kernels, Line& why) const;
  // Whether program_with() will have to run the compiler.
  bool must_build(KernelId id) const { return from_source_ && programs_[group_of(id)] == nullptr; }
  // Null, with the build log in `why`, if the build fails.
  cl_program program_with(KernelId id, Line& why);

 private:
  static size_t group_of(KernelId id) {
    return id >= KernelId::read_1d ? 2 : id >= KernelId::image_fill ? 1 : 0;
  }
  cl_program compile(Span<const char*> sources, Line& why) const;
  bool build(cl_program program, Line& why) const;

  cl_context context_ = nullptr;
  const Devices* devices_ = nullptr;
  const Facts* facts_ = nullptr;
  cl_program programs_[3] = {};  // one for each file, so that a test waits only for what it runs
  bool from_source_ = false;
  KernelSet in_binary_ = 0;
};

}  // namespace clmemtest
