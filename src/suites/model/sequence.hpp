// The state of one random sequence, and the one place where its operations are allowed or left out.
#pragma once

#include "suites/model/objects.hpp"

namespace clmemtest {

// An operation as it was drawn, before any call is made for it.
struct Operation {
  enum Kind : u8 {
    copy,       // a write, read or copy of a linear range, by `method`
    copy_rect,  // a write, read or copy of a rectangle of bytes, or of a box of pixels
    fill,
    map,          // with the host's access to the mapping, and the unmap
    early_unmap,  // a map and its unmap, with no access or wait by the host in between
    migrate,
    delay,   // slow work that later commands on `from` have to wait for
    replay,  // of a command buffer that reads and writes both operands
    release,
  };

  Kind kind;
  Mem to;    // what it writes
  Mem from;  // what it reads; the same as `to` if it has one operand
  CopyMethod method = CopyMethod::command;
};

// A command buffer of a sequence. Its commands follow from `seed`.
struct CommandBuffer {
  u64 seed = 0;
  Recording recording;
  Mem operands[2];
  u32 excluded_commands = 0;  // a bit for each command that could not be recorded
  bool is_excluded = false;   // it could not be created or finalized
  bool was_replayed = false;
};

class Sequence : NonCopyable {
 public:
  // `gate` is the user event of a gated sequence, and null for any other.
  Sequence(const Case& c, Ordering ordering, unsigned features, cl_event gate);

  bool has(unsigned features) const { return (features_ & features) == features; }

  // Whether the operation is made. Every operation passes here. The answer must not change within a case,
  // since the commands of a command buffer are drawn again at each replay.
  bool allows(const Operation& operation) const;
  // If the operation is allowed, gives `call` the queue and the dependencies to enqueue it with. `demands` is
  // a set of Schedule::Demand. If the call layer then excludes the command, because of --without or a fault
  // that the run has already found, the sequence goes on as if the operation had not been drawn.
  void enqueue(const Operation& operation, Callback<void(const Case&, const EnqueueOptions&)> call,
               unsigned demands = Schedule::any);
  // While `operations` runs, enqueue() passes on `options` and does not use the schedule. That records the
  // operations into `buffer` or, with predicted(), only updates the model.
  void as_recorded_commands(CommandBuffer& buffer, const EnqueueOptions& options,
                            Callback<void()> operations);

  // Host memory that no other read of the sequence has, or {} when none is left.
  Mem take_read_target(u64 size);
  // Waits for all commands, and verifies all objects and what all reads have delivered.
  void verify_all();

  const Case& c;
  Schedule schedule;
  SequenceObjects objects;
  Random random;  // of the current step
  CommandBuffer command_buffers[4];
  Mem load_buffer;  // for delays; made by the first

 private:
  const unsigned features_;
  const Mem read_targets_;
  u64 read_targets_used_ = 0;
  bool has_enqueued_ = false;
  u32 callbacks_ = 0;

  struct RecordingPass {
    CommandBuffer& buffer;
    const EnqueueOptions& options;
    u32 commands = 0;  // so far, with the excluded ones
    ext::SyncPoint last_point = 0;
    bool has_last_point = false;
  };
  void enqueue_from_callback(const Schedule::Slot& slot,
                             Callback<void(const Case&, const EnqueueOptions&)> call);
  void release_kernel();
  void read_all_and_release_context();
  void enqueue_recorded(Callback<void(const Case&, const EnqueueOptions&)> call);
  RecordingPass* recording_ = nullptr;
};

}  // namespace clmemtest
