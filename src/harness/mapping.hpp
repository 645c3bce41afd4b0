// Mapping and unmapping buffers, images and SVM.
#pragma once

#include "harness/how.hpp"

namespace clmemtest {

// Checks the rules for the pointer and the pitches. The mapping is a view: store and verify work on it.
Mem map(Test& t, Mem mem, cl_map_flags flags, const How& how = plainly);
Mem map_pixels(Test& t, Mem image, Box box, cl_map_flags flags, const How& how = plainly);
void unmap(Test& t, Mem mapping, const How& how = plainly);

// Visits the stretches of memory that the host can touch: their address, and the range that each stands for.
void for_each_stretch(Mem mem, Callback<void(u8*, Mem)> visit);

}  // namespace clmemtest
