// Command buffers whose kernel launches can be changed between replays
// (cl_khr_command_buffer_mutable_dispatch).
#pragma once

#include "harness/enqueue/kernel.hpp"
#include "harness/enqueue/recording.hpp"

namespace clmemtest {

// A mutable command buffer on a queue of its own. Its commands are numbered from 0, in the order of
// recording.
class MutableRecording {
 public:
  // Skips the case unless the device can update these fields.
  MutableRecording(const Case& c, cl_bitfield fields);

  // Records a launch that runs after the previous one.
  void record(const Kernel& kernel, const Dispatch& dispatch);
  // Notes a change for the next update(), at most one for each command. The command's handle is filled in
  // here.
  void change(u32 command, const ext::DispatchUpdate& change);
  // Passes the noted changes to the driver, in one call.
  void update();

  Recording recording;

 private:
  static constexpr size_t most_commands = 4;

  const Case c_;
  const cl_bitfield fields_;
  ext::SyncPoint last_ = 0;
  List<void*, most_commands> commands_;
  List<ext::DispatchUpdate, most_commands> changes_;
};

}  // namespace clmemtest
