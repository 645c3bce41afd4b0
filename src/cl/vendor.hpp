// What is particular to a vendor: Xilinx's XRT and Intel's FPGA runtime. bitstream.cpp reads their images.
#pragma once

#include "cl/api.hpp"

namespace clmemtest {

struct Context;

enum class Vendor : u8 { other, xilinx, intel_fpga };

// A memory of the device in which a buffer can be asked for.
struct Bank {
  u32 index = 0;  // as for --bank
  u64 size = 0;
  Word name;  // the image's own, such as "HBM[3]"
};
constexpr size_t most_banks = 64;
using Banks = List<Bank, most_banks>;

Vendor vendor_of(cl_platform_id platform);
// False where loading the library would end the process, as XRT 2.13 does without its settings.
bool is_safe_to_open(const char* library);

// Whether the error is a vendor's way to say that it has left this call out.
bool is_unimplemented(cl_int error);
// "CL_XILINX_UNIMPLEMENTED". Null if no vendor is known to use the code.
const char* vendor_error_name(cl_int error);

// XRT's cl_mem_ext_ptr_t, which clCreateBuffer takes in place of the host pointer where a flag says so.
struct ExtendedPointer {
  u32 bank;
  void* host_pointer;
  void* kernel;
};
bool takes_extended_pointer(cl_mem_flags flags);

// clCreateBuffer, in a bank. Null stands for the context's first bank, if it has any.
cl_mem create_buffer_in(const Context& context, const Bank* bank, cl_mem_flags flags, size_t size,
                        void* host_pointer, cl_int* error);
// The bits that create_buffer_in() may add to the flags, and that CL_MEM_FLAGS then shows.
cl_mem_flags bank_flags(const Context& context);

// Replaces the context's facts where the device's claims are wrong, and lists those in its `corrections`.
void correct_claims(Context& context);

// What a short trial shows of a runtime that keeps a host copy.
enum class Reach : u8 {
  no_buffers,  // none can be used
  unknown,
  one_copy,    // the device uses the host's memory, or its DMA does nothing
  own_memory,  // reads come from the device
};
// `why` gets the call that failed, for no_buffers.
Reach try_reach(const Context& context, Line& why);

}  // namespace clmemtest
