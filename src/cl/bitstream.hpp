// Reading and loading the bitstream of an FPGA: an xclbin file for Xilinx, or an aocx file for Intel.
#pragma once

#include "cl/vendor.hpp"

namespace clmemtest {

constexpr u32 every_bank = ~0U;

// Lists the memory banks that the bitstream uses, or only the one whose index is `wanted`. Returns false,
// with the cause in `why`, if there is no such bank, or the bitstream is damaged or for another vendor. Call
// it before load_bitstream(), because the runtimes trust the sizes in the file.
bool read_banks(Vendor vendor, Span<const u8> bitstream, u32 wanted, Banks& banks, Line& why);

// Loads the bitstream onto the device. Its cl_program is never released, since XRT would then unload it.
bool load_bitstream(cl_context context, cl_device_id device, Span<const u8> bitstream, Line& why);

}  // namespace clmemtest
