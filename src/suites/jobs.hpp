// One sample of each memory command, for the families that ask the same question of all of them.
#pragma once

#include "suites/suite.hpp"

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

// The commands that the device has for one kind of memory: buffers, images or SVM. Each runs separately.
void for_each_op(Test& t, Object::Kind kind, Callback<void(Op)> body);
const char* op_name(Op op);
bool can_block(Op op);

// A command with its operands. It works on their middle, so that offsets matter and the edges must stay.
class Job {
 public:
  // Each operand has about `size` bytes, at least 4 KiB; host memory may have fewer.
  Job(Test& t, Op op, u64 size);
  Job(Test& t, Op op, u64 size, Callback<Mem(u64)> make_buffer);

  // The operands on the device that another command may write while this one waits: the source first.
  List<Mem, 2> operands() const;
  void run(const How& how = plainly);
  // Once the command is done: checks the result, and ends a mapping.
  void conclude();

  Mem to;    // {} if the command has none
  Mem from;  // likewise

 private:
  Test& t_;
  Op op_;
  Mem mapping_;
  Pattern pattern_;
};

}  // namespace clmemtest
