// The kernels of kernels/*.cl, and the programs that hold them in one context.
#pragma once

#include "base/packed.hpp"
#include "cl/device.hpp"

namespace clmemtest {

// Each file is a program of its own, so that a test waits only for what it runs, and a compiler's failure
// costs only the tests of that file. kernels/pattern.cl goes before it.
struct KernelFile {
  Packed source;
  const char* options = "";
  bool portable = true;  // OpenCL C 1.1 or guarded, and so part of a saved binary
};

struct KernelId {
  const KernelFile* file;
  const char* name;
};

using KernelList = Span<const KernelId* const>;

// Those that the harness itself runs.
namespace kernels {
extern const KernelId pattern_fill, pattern_check, pattern_recheck, pattern_invert, fold_records, copy_bytes,
    add_words, follow_pointers, image_fill, image_check;
// Those that put data into a buffer and check it there.
extern const KernelList paths;
}  // namespace kernels

// The binary that the build put into the program; most have none.
Span<const u8> embedded_kernel_binary();

class Programs {
 public:
  void attach(cl_context context, const Devices* devices, const Facts* facts);

  // From here on the kernels are those of the binary alone.
  bool load_binary(Span<const u8> binary, Line& why);
  // Builds all kernels that any compiler takes as one program, and hands over its binary for the first
  // device.
  bool export_binary(Callback<bool(Span<const u8>)> take, Line& why);

  // False, with the reason for a skip, unless all of the kernels can be had.
  bool offers(KernelList list, Line& why) const;
  // Whether program_with() will have to run the compiler.
  bool must_build(const KernelId& id) const;
  // Null, with the build log in `why`, if the build fails. It is tried only once. `options` are added to
  // the file's own, and must be the same for all of its kernels.
  cl_program program_with(const KernelId& id, Line& why, const char* options = "");
  // True the first time for each kernel: some drivers compile it only when it runs.
  bool is_first_launch(const KernelId& id);

 private:
  struct Built {
    const KernelFile* file;
    cl_program program;
  };
  struct Met {
    const char* name;
    bool in_binary;
    bool launched;
  };

  Met& meet(const char* name) const;
  cl_program compile(Span<const Packed> sources, const char* options, Line& why) const;
  bool build(cl_program program, const char* options, Line& why) const;

  cl_context context_ = nullptr;
  const Devices* devices_ = nullptr;
  const Facts* facts_ = nullptr;
  bool from_binary_ = false;
  cl_program whole_ = nullptr;  // the binary, or what was built to be saved as one
  List<Built, 48> built_;
  mutable List<Met, 160> met_;
};

}  // namespace clmemtest
