// One sample of each memory command, for the families that ask the same question of all of them.
#pragma once

#include "suites/common/suite.hpp"

namespace clmemtest {

enum class Op : u8 {
  write,
  read,
  copy,
  write_rect,
  read_rect,
  copy_rect,
  fill,
  map,
  unmap,
  migrate,
  kernel,
  write_image,
  read_image,
  copy_image,
  fill_image,
  image_to_buffer,
  buffer_to_image,
  map_image,
  svm_copy,
  svm_fill,
  svm_map,
  svm_unmap,
  svm_migrate,
};

enum class Operands : u8 { buffers, images, svm };

// The commands that the device has for one kind of memory.
void for_each_op(Test& test, Operands kind, Callback<void(Op)> visit);
// The same, as a case each.
void for_each_op_case(Test& test, Operands kind, Callback<void(const Case&, Op)> body);
// As in the enum.
const char* op_name(Op op);
bool can_block(Op op);

// A command with its operands. It works on their middle, so that offsets matter and the edges must stay.
class Sample {
 public:
  // Each operand has about `size` bytes, at least 4 KiB; host memory may have fewer.
  Sample(const Case& c, Op op, u64 size);
  Sample(const Case& c, Op op, u64 size, Callback<Mem(u64)> make_buffer);

  // The operands on the device that another command may write while this one waits: the source first.
  List<Mem, 2> operands() const;
  void run(const Case& c, const EnqueueOptions& options = default_options);
  // Once the command is done: checks the result, and ends a mapping.
  void conclude(const Case& c);

  Mem to;    // {} if the command has none
  Mem from;  // likewise
  // For a copy between an image and a buffer. Drivers get that offset wrong, which must not fail tests of
  // order or lifetime.
  bool has_buffer_offset = false;

 private:
  Op op_;
  Mem mapping_;
  Pattern pattern_;
};

// The seconds that a sample of 4 KiB takes, for a Gate. Null is the case's own queue.
double seconds_to_run(const Case& c, Op op, Queue* queue = nullptr);
// Checks a sample whose origins, region, colour or list are overwritten while it waits to run.
void reuse_arguments(const Case& c, Op op);

}  // namespace clmemtest
