// Every memory command in one form, so that one mistake can be made in any call.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "driver.hpp"

namespace faulty {

using Triple = std::array<size_t, 3>;

// An offset is the x of the origin, and a size the x of the region.
struct Operand {
  cl_mem mem = nullptr;
  char* pointer = nullptr;  // host memory or SVM
  Triple origin = {};
  size_t row = 0;
  size_t slice = 0;
};

struct Command {
  std::string call;
  cl_command_queue queue = nullptr;
  Operand to = {};
  Operand from = {};
  Triple region = {0, 1, 1};
  cl_bool blocking = CL_FALSE;
  cl_bitfield flags = 0;
  std::vector<char> pattern = {};
  const void* given_pattern = nullptr;
  const size_t* given_region = nullptr;
  std::vector<cl_mem> list = {};
  const cl_mem* given_list = nullptr;
  std::vector<cl_event> waits = {};
  cl_event* event = nullptr;
  void* mapped = nullptr;
  // Makes the real call, from the members as they are by then.
  std::function<cl_int(Command&)> make = {};
  // Those of `waits` that this driver added.
  std::vector<std::shared_ptr<_cl_event>> own_events = {};

  cl_uint wait_count() const { return waits.size(); }
  const cl_event* wait_list() const { return waits.empty() ? nullptr : waits.data(); }
};

// Applies the mistake that is switched on for the command's call, or for "any".
cl_int submit(Command& command);
// As a correct driver would, on the simulated device.
cl_int execute(Command& command);
// Does nothing, in the right order.
cl_int skip(Command& command);
// Lets `carry_out` do the command, and keeps track of what is resident on the simulated card.
cl_int execute_on_card(Command& command, cl_int (*carry_out)(Command&));
// Whether an extension has the command refused with CL_INVALID_OPERATION.
bool changes_immutable(const Command& command);
bool misuses_import(const Command& command);
// Tell the faults of flight.cpp, caches.cpp and dependencies.cpp of each command. They may change how it is
// made.
void note_in_flight(Command& command);
void note_in_caches(Command& command);
void note_in_dependencies(Command& command);
// With the switch separate_memory, has a map or an unmap go through a copy.
void map_through_copy(Command& command);
// Lets `carry_out` enqueue the command, which then waits for a flush of its queue.
cl_int start_at_flush(Command& command, cl_int (*carry_out)(Command&));
// On the slow board, has the command start late.
void delay_on_slow_board(Command& command);
// Does `work` after a delay, whatever the command has to wait for.
cl_int do_out_of_order(Command& command, unsigned microseconds, const std::function<void()>& work);

inline Triple triple(const size_t* values) { return {values[0], values[1], values[2]}; }
inline Operand at(cl_mem mem, size_t offset) { return {mem, nullptr, {offset, 0, 0}}; }
inline Operand at(cl_mem mem, const size_t* origin, size_t row = 0, size_t slice = 0) {
  return {mem, nullptr, triple(origin), row, slice};
}
inline Operand in(const void* pointer, Triple origin = {}, size_t row = 0, size_t slice = 0) {
  return {nullptr, static_cast<char*>(const_cast<void*>(pointer)), origin, row, slice};
}
inline Command with_pattern(Command command, const void* pattern, size_t size) {
  command.pattern.assign(static_cast<const char*>(pattern), static_cast<const char*>(pattern) + size);
  command.given_pattern = pattern;
  return command;
}

inline Command with_region(Command command, const size_t* region) {
  command.region = triple(region);
  command.given_region = region;
  return command;
}

// The commands that can be both enqueued and recorded. `describe` takes a call's own arguments, and `spread`
// gives them back to a function.
struct Copy {
  static Command describe(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size) {
    return {"copy", nullptr, at(to, to_offset), at(from, from_offset), {size, 1, 1}};
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.from.mem, c.to.mem, c.from.origin[0], c.to.origin[0], c.region[0]);
  }
};

struct CopyRect {
  static Command describe(cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                          const size_t* region, size_t from_row, size_t from_slice, size_t to_row,
                          size_t to_slice) {
    return with_region({"copy_rect", nullptr, at(to, to_origin, to_row, to_slice),
                        at(from, from_origin, from_row, from_slice)},
                       region);
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.from.mem, c.to.mem, c.from.origin.data(), c.to.origin.data(), c.region.data(), c.from.row,
             c.from.slice, c.to.row, c.to.slice);
  }
};

struct Fill {
  static Command describe(cl_mem to, const void* pattern, size_t pattern_size, size_t offset, size_t size) {
    return with_pattern({"fill", nullptr, at(to, offset), {}, {size, 1, 1}}, pattern, pattern_size);
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.to.mem, c.pattern.empty() ? c.given_pattern : c.pattern.data(), c.pattern.size(),
             c.to.origin[0], c.region[0]);
  }
};

struct CopyImage {
  static Command describe(cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                          const size_t* region) {
    return with_region({"copy_image", nullptr, at(to, to_origin), at(from, from_origin)}, region);
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.from.mem, c.to.mem, c.from.origin.data(), c.to.origin.data(), c.region.data());
  }
};

struct FillImage {
  static Command describe(cl_mem to, const void* colour, const size_t* origin, const size_t* region) {
    return with_pattern({"fill_image", nullptr, at(to, origin), {}, triple(region)}, colour, 16);
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.to.mem, static_cast<const void*>(c.pattern.data()), c.to.origin.data(), c.region.data());
  }
};

struct ImageToBuffer {
  static Command describe(cl_mem from, cl_mem to, const size_t* origin, const size_t* region, size_t offset) {
    return {"image_to_buffer", nullptr, at(to, offset), at(from, origin), triple(region)};
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.from.mem, c.to.mem, c.from.origin.data(), c.region.data(), c.to.origin[0]);
  }
};

struct BufferToImage {
  static Command describe(cl_mem from, cl_mem to, size_t offset, const size_t* origin, const size_t* region) {
    return {"buffer_to_image", nullptr, at(to, origin), at(from, offset), triple(region)};
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(c.from.mem, c.to.mem, c.from.origin[0], c.to.origin.data(), c.region.data());
  }
};

// An SVM pointer is taken apart into its allocation and an offset.
inline Operand in_svm(const void* pointer) {
  const char* start = svm_start(pointer);
  return start == nullptr ? in(pointer)
                          : in(start, {static_cast<size_t>(static_cast<const char*>(pointer) - start), 0, 0});
}
inline void* address(const Operand& side) { return side.pointer + side.origin[0]; }

struct SvmCopy {
  static Command describe(void* to, const void* from, size_t size) {
    return {"svm_copy", nullptr, in_svm(to), in_svm(from), {size, 1, 1}};
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(address(c.to), static_cast<const void*>(address(c.from)), c.region[0]);
  }
};

struct SvmFill {
  static Command describe(void* to, const void* pattern, size_t pattern_size, size_t size) {
    return with_pattern({"svm_fill", nullptr, in_svm(to), {}, {size, 1, 1}}, pattern, pattern_size);
  }
  template <class F>
  static cl_int spread(const Command& c, F f) {
    return f(address(c.to), c.pattern.empty() ? c.given_pattern : c.pattern.data(), c.pattern.size(),
             c.region[0]);
  }
};

}  // namespace faulty
