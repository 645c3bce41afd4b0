#include "cl/record.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/system.hpp"
#include "cl/call_text.hpp"

namespace clmemtest {
namespace {

// Each thread numbers its objects in a range of its own.
constexpr u32 names_per_thread = 1000000;

// Where calls are written down. Like the table of driver functions, it exists once in a process.
class Recorder {
 public:
  void use_log(CallLog& log) { shared_log_ = &log; }
  void use_trace(int fd) {
    tracing_ = fd >= 0;
    trace_fd_ = fd;
  }

  CallLog& log() { return shared_log_ != nullptr ? *shared_log_ : own_log_; }
  const CallLog::Entry& first_own_entry() const { return own_log_.entries[0]; }
  int trace_fd() const { return tracing_ ? trace_fd_ : -1; }
  bool tracing() const { return tracing_; }
  void write_trace_line(const char* text);
  void add_to_case(const Traits& call);

  Exclusions exclusions;
  std::atomic<u32> repeating{0};
  std::atomic<const Traits*> latest_exclusion{nullptr};

 private:
  pthread_mutex_t traits_mutex_ = PTHREAD_MUTEX_INITIALIZER;
  CallLog own_log_ = {};  // used until record_calls_in() is called
  CallLog* shared_log_ = nullptr;
  bool tracing_ = false;
  int trace_fd_ = 0;
};

struct ThreadState {
  const CallLog::Entry* last_call = nullptr;
  Name next_result;          // from name_next_result()
  Traits next_traits;        // from describe_next_call()
  u32 number = 0;            // from enter_thread()
  u32 timing_dependent = 0;  // how many TimingDependent objects exist
  bool in_callback = false;
};

Recorder recorder;
thread_local ThreadState this_thread;

// A line goes out in a single write, so that threads do not mix their lines and a crash leaves no half line.
void Recorder::write_trace_line(const char* text) {
  Text<sizeof(CallText) + sizeof(Word)> line;
  if (this_thread.timing_dependent != 0) line.append("~ ");
  if (this_thread.number != 0) line.add("@%u ", this_thread.number);
  line.append(text).append("\n");
  if (!write_all(trace_fd_, line.c_str(), line.size())) log().trace_error = errno;
}

void Recorder::add_to_case(const Traits& call) {
  pthread_mutex_lock(&traits_mutex_);
  log().traits.add(call);
  pthread_mutex_unlock(&traits_mutex_);
}

Traits take_described_traits(CallId id) {
  Traits traits;
  // The look-up of an extension's function comes between describe_next_call() and the call that it describes.
  // It is made once, and so cannot be the cause of a leak.
  if (id != CallId::clGetExtensionFunctionAddressForPlatform) {
    traits = std::exchange(this_thread.next_traits, {});
    traits.add_if(recorder.repeating != 0, Trait::repeated);
  }
  traits.add_if(this_thread.number != 0, Trait::thread);
  traits.add_if(this_thread.in_callback, Trait::callback);
  return traits;
}

Name name_within_case(const char* kind) {
  return this_thread.timing_dependent != 0 ? Name{kind, 0} : new_name(kind);
}

// The name for the object that a call returns, if it returns one.
Name name_for_result(CallId id, const u64* arguments) {
  const char letter = signature_of(id).result;
  if (letter == 's' || letter == 'v') return {};
  const Name chosen = this_thread.next_result;
  this_thread.next_result = {};
  if (chosen.known()) return chosen;
  switch (letter) {
    case 'c': return lasting_name("context");
    case 'g': return lasting_name("program");
    case 'q': return name_within_case("queue");
    case 'm': return name_within_case("buffer");
    case 'a': return name_within_case("sampler");
    case 'h': return name_within_case("semaphore");
    case 'e': return name_within_case("event");
    case 'r': return name_within_case("commands");
    case 'k':
      return name_within_case(id == CallId::clCreateKernel ? pointer_in<char>(arguments[1]) : "clone");
    default: return name_within_case("pointer");
  }
}

}  // namespace

void CallLog::show(size_t most, bool routine_too, Callback<void(const char*)> visit) const {
  const auto entry_at = [&](u32 number) -> const Entry& { return entries[number % count_of(entries)]; };
  const auto is_shown = [&](const Entry& entry) {
    return routine_too || !signature_of(entry.id).routine || entry.error != CL_SUCCESS;
  };
  const u32 end = count;
  const u64 available = min(end - case_start, count_of(entries));
  u32 first = end;
  for (size_t found = 0; found < most && end - first < available;) {
    --first;
    if (is_shown(entry_at(first))) ++found;
  }
  for (u32 number = first; number != end; ++number) {
    const Entry& entry = entry_at(number);
    if (!is_shown(entry)) continue;
    Line text("%.*s", static_cast<int>(sizeof entry.text), entry.text);
    if (entry.thread != 0) text.add(" on thread %u", entry.thread);
    if (!entry.returned) text.add(", which did not return");
    if (entry.error != CL_SUCCESS) text.add(", which returned %s", error_text(entry.error).c_str());
    visit(text.c_str());
  }
}

void record_calls_in(CallLog& log) { recorder.use_log(log); }

const CallLog::Entry& last_call() {
  return this_thread.last_call != nullptr ? *this_thread.last_call : recorder.first_own_entry();
}

void name_next_result(const Name& name) { this_thread.next_result = name; }

void describe_next_call(const Traits& traits) { this_thread.next_traits |= traits; }

void exclude_calls(const Exclusions& exclusions) { recorder.exclusions = exclusions; }

bool is_excluded(const Traits& call) { return find_exclusion(recorder.exclusions, call) != nullptr; }

const Traits* take_exclusion() { return recorder.latest_exclusion.exchange(nullptr); }

void enter_thread(u32 number) {
  this_thread.number = number;
  restart_numbers(number * names_per_thread);
}

void as_callback(u32 number, Callback<void()> calls) {
  const ThreadState outside = std::exchange(this_thread, {});
  const u32 last_name = restart_numbers(number * names_per_thread);
  this_thread.number = number;
  this_thread.in_callback = true;
  calls();
  restart_numbers(last_name);
  this_thread = outside;
}

void trace_to(int fd) { recorder.use_trace(fd); }

bool tracing() { return recorder.tracing(); }

void trace(const char* format, ...) {
  if (!tracing()) return;
  Line text;
  va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  recorder.write_trace_line(printable(text.c_str()).c_str());
}

void trace_picked(const char* name, u64 count) {
  const TimingDependent timing_dependent;
  trace("picked %s %llu", name, count);
}

TimingDependent::TimingDependent() { ++this_thread.timing_dependent; }

TimingDependent::~TimingDependent() { --this_thread.timing_dependent; }

Repeating::Repeating() { ++recorder.repeating; }

Repeating::~Repeating() { --recorder.repeating; }

Untraced::Untraced() : trace_fd_(recorder.trace_fd()) { trace_to(-1); }

Untraced::~Untraced() { trace_to(trace_fd_); }

template <class T>
T* CallRecord::argument(char letter) const {
  const int index = signature_.index_of(letter);
  return index >= 0 ? pointer_in<T>(arguments_[index]) : nullptr;
}

CallRecord::CallRecord(CallId id, const u64* arguments)
    : signature_(signature_of(id)),
      arguments_(arguments),
      traits_(id, arguments, take_described_traits(id)),
      result_(name_for_result(id, arguments)) {
  const Traits& traits = traits_.traits();
  if (can_be_left_out(id)) exclusion_ = find_exclusion(recorder.exclusions, traits);
  if (excluded()) {
    recorder.latest_exclusion = exclusion_;
    return;
  }
  recorder.add_to_case(traits);
  if (!is_excluded(Trait::reused_arguments)) copies_.copy(id, arguments, traits.has(Trait::reused_arguments));

  if (argument<cl_event>('e') != nullptr) output_ = name_within_case("event");
  if (argument<cl_device_id>('d') != nullptr) output_ = lasting_name("subdevice");
  CallText text;
  if (result_.known()) text.append(result_.text().c_str()).append(" = ");
  write_arguments(text.append(call_name(id)), signature_.parameters, arguments, output_);

  CallLog& log = recorder.log();
  entry_ = &log.entries[log.count++ % count_of(log.entries)];
  entry_->returned.store(false, std::memory_order_relaxed);
  entry_->error = CL_SUCCESS;
  entry_->thread = this_thread.number;
  entry_->id = id;
  const size_t length = narrow(min(text.size(), sizeof entry_->text - 1));
  memcpy(entry_->text, text.c_str(), length);
  entry_->text[length] = '\0';
  this_thread.last_call = entry_;

  if (tracing()) recorder.write_trace_line(text.c_str());
  // A released handle loses its name before the call, because right after it the driver may give the same
  // address to another thread for a new object.
  if (const void* released = argument<void>('-')) count_reference(released, -1);
}

void CallRecord::end(u64 result) {
  cl_int error = CL_SUCCESS;
  if (signature_.result == 's') error = static_cast<cl_int>(result);
  if (const cl_int* errcode_ret = argument<cl_int>('!')) error = *errcode_ret;
  conclude(error, result);
}

cl_int CallRecord::end_as_not_made() {
  const cl_int error = excluded() ? excluded_call_error : missing_call_error;
  if (auto* errcode_ret = argument<cl_int>('!')) *errcode_ret = error;
  // An excluded call is neither in the log nor in the trace.
  if (!excluded()) conclude(error, 0);
  return error;
}

void CallRecord::conclude(cl_int error, u64 result) {
  entry_->error = error;
  entry_->returned.store(true, std::memory_order_release);
  if (error != CL_SUCCESS) return trace("returned %s", error_text(error).c_str());
  name_created_objects(result);
  traits_.succeeded(result);
  if (const void* retained = argument<void>('+')) count_reference(retained, 1);
  if (const cl_uint* point = argument<cl_uint>('y')) trace("made point%u", *point);
}

void CallRecord::name_created_objects(u64 result) const {
  // A returned pointer is named by the caller, which knows the size of the memory behind it.
  if (result_.known() && signature_.result != 'p' && result != 0)
    name_handle(pointer_in<void>(result), result_);

  const cl_event* event = argument<cl_event>('e');
  if (event != nullptr && *event != nullptr) name_handle(*event, output_);

  if (const cl_device_id* devices = argument<cl_device_id>('d')) {
    const u64 count = arguments_[signature_.index_of('n')];
    for (size_t i = 0; i < count; ++i) {
      if (devices[i] != nullptr) name_handle(devices[i], i == 0 ? output_ : lasting_name(output_.kind));
    }
  }
}

}  // namespace clmemtest
