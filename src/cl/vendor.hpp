// What is specific to the FPGA runtimes of Xilinx (XRT) and Intel. cl/bitstream.hpp reads their bitstreams.
#pragma once

#include "cl/api.hpp"

namespace clmemtest {

struct Context;

enum class Vendor : u8 { other, xilinx, intel_fpga };

// One of the device's separate memories. The bank of a buffer is chosen when it is created.
struct Bank {
  u32 index = 0;  // the number that --bank takes
  u64 size = 0;
  Word name;  // the name in the bitstream, such as "HBM[3]"
};
constexpr size_t most_banks = 64;
using Banks = List<Bank, most_banks>;

Vendor vendor_of(cl_platform_id platform);
// False if loading XRT could end the process, as version 2.13 does when its environment is not set up.
bool can_load_xrt();

// Whether the error code is a vendor's way of saying that it has not implemented the function.
bool is_unimplemented(cl_int error);
// The name of a vendor's error code, such as "CL_XILINX_UNIMPLEMENTED". Null if the code is unknown.
const char* vendor_error_name(cl_int error);

// XRT's cl_mem_ext_ptr_t, which clCreateBuffer takes in place of the host pointer where a flag says so.
struct ExtendedPointer {
  u32 bank;
  void* host_pointer;
  void* kernel;
};
bool takes_extended_pointer(cl_mem_flags flags);

// Calls clCreateBuffer so that the buffer lies in `bank`. If that is null, the context's first bank is used.
// On a device without banks this is a plain clCreateBuffer.
cl_mem create_buffer_in(const Context& context, const Bank* bank, cl_mem_flags flags, size_t size,
                        void* host_pointer, cl_int* error);
// The bits that create_buffer_in() may add to the flags, and that CL_MEM_FLAGS then shows.
cl_mem_flags bank_flags(const Context& context);

// Corrects the context's facts where the device is known to report something wrong, and describes each change
// in the context's `corrections`.
void correct_claims(Context& context);

// Whether data reaches the device, as far as a short probe can tell. A runtime that keeps a copy of each
// buffer on the host could otherwise pass tests without ever using the device.
enum class Reach : u8 {
  no_buffers,  // no buffer can be created, written and read
  unknown,
  one_copy,    // the device uses the host's memory, or its DMA does nothing
  own_memory,  // reads come from the device
};
// Runs the probe. For Reach::no_buffers, `why` names the call that failed.
Reach probe_reach(const Context& context, Line& why);

}  // namespace clmemtest
