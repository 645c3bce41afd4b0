// A kernel that logs the arguments of each launch (kernels/arguments.cl), its operands, and the log that its
// launches must leave.
#pragma once

#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest::logging {

inline constexpr KernelFile file{embedded::arguments};
inline constexpr KernelId log_arguments{&file, "log_arguments_v1"};
constexpr Needs need_logger = need::kernel(log_arguments);

// The kernel's arguments, by index. `local` stands for the last three: two local pointers and their length.
enum Argument : u8 { output, input, constant, value, local };
inline constexpr Argument arguments[] = {output, input, constant, value, local};
inline constexpr const char* argument_names[] = {"output", "input", "constant", "value", "local"};

// Each argument takes one of so few values that it often returns to an earlier one, which a driver may have
// cached.
constexpr u32 choice_count = 3;
constexpr u32 null_choice = choice_count;  // a further choice, for the pointer arguments

constexpr u64 vector_size = 16;
constexpr u64 log_header_size = 2 * vector_size;
constexpr u64 entry_size = 3 * vector_size;

inline Mem plain_buffer(const Case& c, u64 size) { return blank_buffer(c, size); }

// The buffers and values that the arguments are chosen from. Each output buffer is a log.
struct Pool {
  Pool(const Case& c, u32 launches, Mem (*make)(const Case&, u64) = plain_buffer) : values{c.new_pattern()} {
    for (u32 i = 0; i < choice_count; ++i) {
      memory[output][i] = filled(c, make(c, log_header_size + launches * entry_size));
      store(c, memory[output][i].part(0, sizeof(u32)), Path::transfer, repeated(0));
      memory[input][i] = filled(c, make(c, log_header_size));
      memory[constant][i] = buffer(c, log_header_size);
    }
  }

  void verify_logs(const Case& c) const {
    for (u32 i = 0; i < choice_count; ++i) verify(c, memory[output][i]);
  }
  Source value_data(u32 choice) const { return values.advanced(choice * vector_size); }
  cl_uint4 value_of(u32 choice) const {
    cl_uint4 bytes;
    value_data(choice).generate({reinterpret_cast<u8*>(&bytes), vector_size});
    return bytes;
  }

  Mem memory[3][choice_count + 1];  // for each pointer argument
  Source values;
  u32 entries[choice_count] = {};  // how many each log should have
};

// The length of each local argument. Two of the longest fit into the least local memory that a device may
// have.
constexpr u32 local_vectors(u32 choice) { return 1 + 11 * choice; }

// A kernel object, and the arguments that it should have.
struct Logger {
  Logger(const Case& c, Pool& pool) : c(c), pool(pool), kernel(c, log_arguments) {
    for (const Argument argument : arguments) set(argument, 0);
  }
  Logger(const Logger& original, const Kernel& clone) : c(original.c), pool(original.pool), kernel(clone) {
    for (const Argument argument : arguments) chosen[argument] = original.chosen[argument];
  }

  void set(Argument argument, u32 choice) {
    chosen[argument] = choice;
    kernel.at(argument);
    if (argument == local) {
      kernel.local(local_vectors(choice) * vector_size)
          .local(local_vectors(choice) * vector_size)
          .arg(local_vectors(choice));
    } else if (argument == value) {
      kernel.bytes(pool.value_of(choice).s, vector_size);
    } else {
      choice == null_choice ? kernel.arg(cl_mem{}) : kernel.arg(operand(argument));
    }
  }
  u32 other_choice(Argument argument) const {
    return (chosen[argument] + c.random.between(1, 2)) % choice_count;
  }
  void change(Argument argument) { set(argument, other_choice(argument)); }
  void change_some() {
    for (const Argument argument : arguments) {
      if (c.random.one_in(3)) change(argument);
    }
  }

  void launch(const EnqueueOptions& options = default_options) {
    if (kernel.launch(c, one_work_item, options)) predict();
  }

  // Updates the expected contents of the log for one launch with the chosen arguments.
  void predict() {
    if (chosen[output] == null_choice) return;
    const Mem& to = operand(output);
    u32& entries = pool.entries[chosen[output]];
    const Mem entry = to.from(log_header_size + entries * entry_size);
    track(c, to.part(0, sizeof entries), repeated(++entries));
    track(c, to.part(vector_size, vector_size), pool.value_data(chosen[value]));
    for (const Argument from : {input, constant}) {
      const Mem part = entry.part(from == input ? 0 : vector_size, vector_size);
      chosen[from] == null_choice ? track(c, part, repeated(0))
                                  : track_copy(c, part, operand(from).part(vector_size, vector_size));
    }
    track(c, entry.part(2 * vector_size, vector_size), pool.value_data(chosen[value]));
    mark_written(c, to, Path::kernel);
  }

  Mem& operand(Argument argument) const { return pool.memory[argument][chosen[argument]]; }

  const Case c;
  Pool& pool;
  Kernel kernel;
  u32 chosen[count_of(arguments)] = {};
};

}  // namespace clmemtest::logging
