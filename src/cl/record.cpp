#include "cl/record.hpp"

#include <cerrno>
#include <cstring>

#include "base/packed.hpp"
#include "base/system.hpp"
#include "cl/call_text.hpp"

namespace clmemtest {
namespace {

#define NAME_AND_SIGNATURE(name, type, signature) #name "\0" signature "\0"
constexpr char calls[] = ALL_CALLS(NAME_AND_SIGNATURE) "none\0";
#undef NAME_AND_SIGNATURE

constexpr size_t longest_trace_line = 12 * KiB;
constexpr u32 names_per_thread = 1000000;

CallLog unshared_log;
CallLog* shared_log = nullptr;
int trace_fd = -1;

thread_local struct {
  const CallLog::Entry* last_call;
  const char* next_kind;
  u32 next_number;
  u32 number;
  u32 timing_dependent;
} this_thread;

CallLog& current_log() { return shared_log != nullptr ? *shared_log : unshared_log; }

size_t index_of(CallId id) { return 2 * static_cast<size_t>(id < CallId::none ? id : CallId::none); }

const char* signature_of(CallId id) { return packed_entry<calls>(index_of(id) + 1); }

// One write for each line, so that threads do not mix theirs and a crash leaves no half.
void write_trace_line(Callback<void(TextWriter&)> write) {
  char line[longest_trace_line];
  TextWriter writer({line, sizeof line - 1});
  if (this_thread.timing_dependent != 0) writer.put("~ ");
  if (this_thread.number != 0) writer.put("@").number(this_thread.number).put(" ");
  write(writer);
  char* end = writer.finish();
  *end++ = '\n';
  if (!write_all(trace_fd, line, end - line)) current_log().trace_error = errno;
}

Name name_for(const char* kind) { return this_thread.timing_dependent != 0 ? Name{kind, 0} : new_name(kind); }

template <class T>
T* pointer_in(u64 word) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(word));  // NOLINT(performance-no-int-to-ptr)
}

Name name_for_result(CallId id, char letter, const u64* arguments) {
  if (letter == 's' || letter == 'v') return {};
  const Name given{this_thread.next_kind, this_thread.next_number};
  this_thread.next_kind = nullptr;
  if (given.kind != nullptr) return given;
  switch (letter) {
    case 'c': return lasting_name("context");
    case 'g': return lasting_name("program");
    case 'q': return name_for("queue");
    case 'm': return name_for("buffer");
    case 'a': return name_for("sampler");
    case 'e': return name_for("event");
    case 'r': return name_for("commands");
    case 'k': return name_for(id == CallId::clCreateKernel ? pointer_in<const char>(arguments[1]) : "clone");
    default: return name_for("pointer");
  }
}

}  // namespace

const char* call_name(CallId id) { return packed_entry<calls>(index_of(id)); }

void CallLog::show(size_t most, bool routine_too, Callback<void(const char*)> visit) const {
  const u32 end = count;
  const auto worth_showing = [&](u32 number) {
    const Entry& entry = entries[number % count_of(entries)];
    return routine_too || *signature_of(entry.id) != '.' || entry.error != CL_SUCCESS;
  };
  u32 first = end;
  while (most != 0 && end - first < min(end - case_start, count_of(entries)))
    most -= worth_showing(--first) ? 1 : 0;
  for (; first != end; ++first) {
    if (!worth_showing(first)) continue;
    const Entry& entry = entries[first % count_of(entries)];
    Line text("%.*s", static_cast<int>(sizeof entry.text), entry.text);
    if (entry.thread != 0) text.add(" on thread %u", entry.thread);
    if (!entry.returned) text.add(", which did not return");
    if (entry.error != CL_SUCCESS) text.add(", which returned %s", error_text(entry.error).c_str());
    visit(text.c_str());
  }
}

void record_calls_in(CallLog& log) { shared_log = &log; }

[[gnu::noinline]] const CallLog::Entry& last_call() {
  return this_thread.last_call != nullptr ? *this_thread.last_call : unshared_log.entries[0];
}

void name_next_result(const Name& name) {
  this_thread.next_kind = name.kind;
  this_thread.next_number = name.number;
}

void enter_thread(u32 number) {
  this_thread.number = number;
  restart_numbers(number * names_per_thread);
}

void trace_to(int fd) { trace_fd = fd; }

bool tracing() { return trace_fd >= 0; }

void trace(const char* format, ...) {
  if (!tracing()) return;
  Line text;
  va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  write_trace_line([&](TextWriter& writer) { writer.put(printable(text.c_str()).c_str()); });
}

TimingDependent::TimingDependent() { ++this_thread.timing_dependent; }

TimingDependent::~TimingDependent() { --this_thread.timing_dependent; }

CallRecord::CallRecord(CallId id, const u64* arguments)
    : signature_(strchr(signature_of(id), ':') - 1), arguments_(arguments) {
  const char* letters = signature_ + 2;
  result_ = name_for_result(id, *signature_, arguments);
  if (const char* output = strpbrk(letters, "ed"); output != nullptr && arguments[output - letters] != 0)
    output_ = *output == 'e' ? name_for("event") : lasting_name("subdevice");
  const auto write = [&](TextWriter& writer) {
    if (result_.kind != nullptr) writer.put(result_).put(" = ");
    write_arguments(writer.put(call_name(id)), letters, arguments, output_);
  };

  CallLog& log = current_log();
  this_thread.last_call = entry_ = &log.entries[log.count++ % count_of(log.entries)];
  entry_->returned.store(false, std::memory_order_relaxed);
  entry_->error = CL_SUCCESS;
  entry_->thread = this_thread.number;
  entry_->id = id;
  TextWriter writer(entry_->text);
  write(writer);
  writer.finish();
  if (tracing()) write_trace_line(write);
  // Before the call: once it is over, another thread may get the same address for a new object.
  if (*letters == '-') count_reference(pointer_in<void>(arguments[0]), -1);
}

void CallRecord::end(u64 result) {
  const char* letters = signature_ + 2;
  const char* error = strchr(letters, '!');
  conclude(*signature_ == 's' ? static_cast<cl_int>(result)
           : error != nullptr ? *pointer_in<cl_int>(arguments_[error - letters])
                              : CL_SUCCESS,
           result);
}

void CallRecord::end_as_missing() {
  const char* letters = signature_ + 2;
  if (const char* error = strchr(letters, '!'))
    *pointer_in<cl_int>(arguments_[error - letters]) = missing_call_error;
  conclude(missing_call_error, 0);
}

void CallRecord::conclude(cl_int error, u64 result) {
  entry_->error = error;
  entry_->returned.store(true, std::memory_order_release);
  if (error != CL_SUCCESS) return trace("returned %s", error_text(error).c_str());
  // Whoever gets a pointer knows how far its memory goes, and names it.
  if (result_.kind != nullptr && *signature_ != 'p' && result != 0)
    name_handle(pointer_in<void>(result), result_);
  const char* letters = signature_ + 2;
  for (size_t i = 0; letters[i] != '\0'; ++i) {
    if (arguments_[i] == 0) continue;
    if (letters[i] == '+') count_reference(pointer_in<void>(arguments_[i]), 1);
    if (letters[i] == 'y') trace("made point%u", *pointer_in<cl_uint>(arguments_[i]));
    if (letters[i] != 'e' && letters[i] != 'd') continue;
    for (u64 made = 0; made < (letters[i] == 'e' ? 1 : arguments_[i - 1]); ++made) {
      const void* handle = pointer_in<void*>(arguments_[i])[made];
      if (handle != nullptr) name_handle(handle, made == 0 ? output_ : lasting_name(output_.kind));
    }
  }
}

}  // namespace clmemtest
