#include "cl/argument_copies.hpp"

#include <atomic>
#include <cstring>

#include "cl/opencl.hpp"

namespace clmemtest {
namespace {

constexpr size_t alignment = 128;  // of the largest OpenCL C type, long16

// A property list has pairs of a key and a value, and ends with a zero.
template <class T>
u64 size_of_properties(const T* list) {
  size_t count = 0;
  while (list[count] != 0) count += 2;
  return (count + 1) * sizeof(T);
}

// The bytes to copy for an argument of this kind; see cl/call_list.hpp. `count` is the length of the call's
// lists.
u64 size_of_argument(char letter, const u64* argument, u64 count) {
  switch (letter) {
    case 'H':
    case 'P': return count * sizeof(void*);
    case 'Z': return count * sizeof(size_t);
    case 'Y': return count * sizeof(cl_uint);
    case '3': return 3 * sizeof(size_t);
    case 'L': return size_of_properties(pointer_in<cl_ulong>(*argument));
    case 'l': return size_of_properties(pointer_in<uintptr_t>(*argument));
    case 'v': return argument[-1];
    case 'w': return argument[1];
    case 'C': return sizeof(cl_uint4);
    case 's': return strlen(pointer_in<char>(*argument)) + 1;
    case 'F': return sizeof(cl_image_format);
    case 'D': return sizeof(cl_image_desc);
    case 'R': return sizeof(cl_buffer_region);
    default: return 0;
  }
}

// Of a command's lists, all but the wait list and a kernel's range name objects or their sizes. The
// specification lets the application reuse that of clEnqueueSVMFree.
bool is_object_list(CallId id, const char* parameter) {
  return enqueues_command(id) && strchr("HPZ", *parameter) != nullptr && parameter[1] != 'e' &&
         id != CallId::clEnqueueNDRangeKernel && id != CallId::clEnqueueSVMFree;
}

}  // namespace

struct ArgumentCopies::Block {
  alignas(alignment) u8 bytes[12 * KiB];  // the longest wait list fits
  std::atomic<u32> in_use;
};

// The blocks are taken in turn, so that a late read finds zeros, and not the like arguments of the next call.
// There are more of them than a case has threads.
ArgumentCopies::Block& ArgumentCopies::take_block() {
  static Block blocks[61];
  static std::atomic<u32> turn;
  for (;;) {
    Block& block = blocks[turn++ % count_of(blocks)];
    if (block.in_use.exchange(1) == 0) return block;
  }
}

void ArgumentCopies::copy(CallId id, const u64* arguments, bool object_lists_too) {
  const char* parameters = signature_of(id).parameters;
  u64 count = 0;
  for (size_t i = 0; parameters[i] != '\0'; ++i) {
    if (parameters[i] == 'n') count = arguments[i];
    const u64 size = arguments[i] == 0 ? 0 : size_of_argument(parameters[i], &arguments[i], count);
    if (size == 0 || (!object_lists_too && is_object_list(id, &parameters[i]))) continue;
    if (block_ == nullptr) block_ = &take_block();
    if (size > sizeof block_->bytes - used_)
      stop_with_internal_error("the arguments of a call are too large");
    u8* place = block_->bytes + used_;
    memcpy(place, pointer_in<void>(arguments[i]), narrow(size));
    copies_.add({arguments[i], word_of(place)});
    used_ += narrow(round_up(size, alignment));
  }
}

ArgumentCopies::~ArgumentCopies() {
  if (block_ == nullptr) return;
  memset(block_->bytes, 0, used_);
  block_->in_use = 0;
}

}  // namespace clmemtest
