// An FPGA's image: Xilinx's xclbin or Intel's aocx.
#pragma once

#include "cl/vendor.hpp"

namespace clmemtest {

constexpr u32 every_bank = ~0U;

// The banks that the image uses, or only the one with the index `wanted`. False, with the cause, if there is
// no such bank, or the image is damaged or not of this vendor's kind. Runtimes trust the sizes in an image,
// so this comes before they see it.
bool read_banks(Vendor vendor, Span<const u8> image, u32 wanted, Banks& banks, Line& why);

// The program is kept for good, since XRT unloads the image with it.
bool load_bitstream(cl_context context, cl_device_id device, Span<const u8> image, Line& why);

}  // namespace clmemtest
