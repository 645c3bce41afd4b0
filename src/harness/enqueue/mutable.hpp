// Recorded kernels that can be changed between replays, by cl_khr_command_buffer_mutable_dispatch.
#pragma once

#include "harness/enqueue/kernel.hpp"
#include "harness/enqueue/recording.hpp"

namespace clmemtest {

// A command buffer on a queue of its own. Its commands are known by their numbers, from 0.
class MutableRecording {
 public:
  // Skips the case unless the device can update these fields.
  MutableRecording(const Case& c, cl_bitfield fields);

  // Each command runs after the one before.
  void record(const Kernel& kernel, const Dispatch& dispatch);
  // For the next update, and at most once for a command. `change` lacks only the command's handle.
  void change(u32 command, const ext::DispatchUpdate& change);
  // Hands over the changes in one call.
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
