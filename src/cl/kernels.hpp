// The kernels of kernels/*.cl, and the programs that hold them in one context.
#pragma once

#include "cl/device.hpp"

namespace clmemtest {

// A file of kernels. Each is built as a separate program, with kernels/pattern.cl in front. So a test waits
// only for the compilation of what it runs, and a compiler bug affects only the tests that use the file.
struct KernelFile {
  const char* source;
  const char* options = "";
  bool portable = true;  // any OpenCL C 1.1 compiler can build it, so it is part of a saved kernel binary
  bool single_use =
      false;  // it is built for each kernel object, with that one's options, and is not portable
};

struct KernelId {
  const KernelFile* file;
  const char* name;
};

using KernelList = Span<const KernelId* const>;

// The kernels that the harness itself runs.
namespace kernels {
extern const KernelId pattern_fill, pattern_check, pattern_recheck, pattern_invert, fold_records, copy_bytes,
    add_words, follow_pointers, image_fill, image_check;
// The kernels that Path::kernel needs in order to write and check a buffer.
extern const KernelList paths;
}  // namespace kernels

// The kernel binary that was embedded with -Dkernel_binary. It is empty in most builds.
Span<const u8> embedded_kernel_binary();

// The programs of one context. Each is built when one of its kernels is first needed.
class Programs {
 public:
  void attach(cl_context context, const Devices* devices, const DeviceFacts* facts);

  // Loads a kernel binary. Afterwards all kernels come from it, and nothing is built from source.
  bool load_binary(Span<const u8> binary, Line& why);
  // Builds all portable files as one program, and passes its binary for the first device to `take`.
  bool export_binary(Callback<bool(Span<const u8>)> take, Line& why);

  // Whether all of the kernels are available, from the compiler or from the binary. If not, `why` gets the
  // reason for a skip.
  bool offers(KernelList list, Line& why) const;
  // Whether program_with() will have to run the compiler.
  bool must_build(const KernelId& id) const;
  // The program that has the kernel. Null, with the build log in `why`, if the build fails; a failed build is
  // not tried again. `options` are added to the file's own, and must be the same for all kernels of the file.
  // The caller releases the program of a single-use file.
  cl_program program_with(const KernelId& id, Line& why, const char* options = "");
  // True only the first time that it is called for a kernel. Some drivers compile a kernel at its first
  // launch.
  bool is_first_launch(const KernelId& id);

 private:
  struct Built {
    const KernelFile* file;
    cl_program program;
  };
  struct KernelState {
    const char* name;
    bool in_binary;
    bool launched;
  };

  KernelState& state_of(const char* name) const;
  cl_program compile(Span<const char* const> sources, const char* options, Line& why) const;
  bool build(cl_program program, const char* options, Line& why) const;

  cl_context context_ = nullptr;
  const Devices* devices_ = nullptr;
  const DeviceFacts* facts_ = nullptr;
  bool from_binary_ = false;
  cl_program combined_ = nullptr;  // the loaded binary, or the program that was built to be saved as one
  List<Built, 48> built_;
  mutable List<KernelState, 160> kernels_;
};

}  // namespace clmemtest
