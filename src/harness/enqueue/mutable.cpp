#include "harness/enqueue/mutable.hpp"

#include "cl/call_text.hpp"

namespace clmemtest {
namespace {

// Writes a trace line with values in the form of call arguments. `letters` are as in cl/call_list.hpp.
void trace_change(const char* verb, const char* letters, std::initializer_list<u64> words) {
  CallText text;
  write_arguments(text, letters, words.begin(), {});
  trace("%s %s", verb, text.c_str());
}

}  // namespace

MutableRecording::MutableRecording(const Case& c, cl_bitfield fields) : c_(c), fields_(fields) {
  if ((fields & ~device_value<cl_bitfield>(c.queue->device, ext::device_mutable_fields)) != 0)
    c.skip("CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR lacks what is to change");
  Queues queues;
  queues.add(add_queue(c, 0, c.device.recording_queue_properties));
  recording = start_recording(c, queues, ext::flag_mutable);
}

void MutableRecording::record(const Kernel& kernel, const Dispatch& dispatch) {
  const cl_ulong properties[] = {ext::updatable_fields, fields_, 0};
  const ext::SyncPoint before = last_;
  const bool first = commands_.empty();
  void*& command = commands_.add(nullptr);
  if (!c_.ok()) return;
  c_.test.session.worker_status.slow = 1;  // some drivers compile the kernel now, or at its first replay
  check(c_, api.clCommandNDRangeKernelKHR(
                recording.handle, nullptr, properties, kernel.handle(), dispatch.dimensions, dispatch.offset,
                dispatch.global, dispatch.local, first ? 0 : 1, first ? nullptr : &before, &last_, &command));
}

void MutableRecording::change(u32 command, const ext::DispatchUpdate& change) {
  if (!c_.ok()) return;
  changes_.add(change).command = commands_[command];
  trace_change(
      "change", "unZZZ",
      {command, change.dimensions, word_of(change.offset), word_of(change.global), word_of(change.local)});
  for (const ext::ArgumentUpdate& argument : Span(change.arguments, change.argument_count))
    trace_change("change_argument", "uuv", {argument.index, argument.size, word_of(argument.value)});
  for (const ext::ArgumentUpdate& argument : Span(change.svm_arguments, change.svm_count))
    trace_change("change_pointer", "up", {argument.index, word_of(argument.value)});
}

void MutableRecording::update() {
  const cl_uint types[most_commands] = {};  // all are CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
  List<const ext::DispatchUpdate*, most_commands> list;
  for (const ext::DispatchUpdate& change : changes_) list.add(&change);
  if (c_.ok()) check(c_, api.clUpdateMutableCommandsKHR(recording.handle, list.size(), types, list.begin()));
  changes_.truncate(0);
}

}  // namespace clmemtest
