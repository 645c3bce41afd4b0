// One typical call of each memory command, for the tests that ask the same question of all commands.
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

// Visits the commands that the device has for one kind of memory.
void for_each_op(Test& test, Operands kind, Callback<void(Op)> visit);
// Runs a case for each of those commands.
void for_each_op_case(Test& test, Operands kind, Callback<void(const Case&, Op)> body);
// The enumerator's name, such as "copy_rect".
const char* op_name(Op op);
// Whether the command's call has a blocking flag.
bool can_block(Op op);

// A command with its operands. It works on the middle of them, so that its offsets matter and the bytes
// around the range must stay as they are.
class SampleCommand {
 public:
  // Each operand has about `size` bytes, at least 4 KiB; host memory may have fewer.
  SampleCommand(const Case& c, Op op, u64 size);
  SampleCommand(const Case& c, Op op, u64 size, Callback<Mem(u64)> make_buffer);

  // The operands on the device that another command may write while this one waits: the source first.
  List<Mem, 2> operands() const;
  void run(const Case& c, const EnqueueOptions& options = default_options);
  // To be called once the command is complete. Verifies the result, and unmaps what the command has mapped.
  void verify_result(const Case& c);

  Mem to;    // {} if the command has no destination
  Mem from;  // {} if it has no source
  // Whether a copy between an image and a buffer uses an offset in the buffer. Several drivers get that
  // offset wrong, which must not fail the tests of order or lifetime.
  bool has_buffer_offset = false;

 private:
  Op op_;
  Mem mapping_;
  Pattern pattern_;
};

// How many seconds the command takes with operands of 4 KiB, which a Gate needs to know. A null `queue` means
// the case's own.
double seconds_to_run(const Case& c, Op op, Queue* queue = nullptr);
// Runs the command behind a gate, overwrites its origins, region, colour or list of objects while it waits,
// and verifies the result. The specification does not say how long these arguments must live; that they may
// be overwritten is our policy.
void reuse_arguments(const Case& c, Op op);

}  // namespace clmemtest
