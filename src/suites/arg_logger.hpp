// The kernel of kernels/arguments.cl, its operands, and what its launches must leave behind.
#pragma once

#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest::logging {

inline constexpr KernelFile file{embedded::arguments};
inline constexpr KernelId log_arguments{&file, "log_arguments_v1"};
constexpr Needs logs = need::kernel(log_arguments);

// By index. `local` stands for both local arguments and their size.
enum Argument : u8 { output, input, constant, value, local };
inline constexpr Argument arguments[] = {output, input, constant, value, local};
inline constexpr const char* argument_names[] = {"output", "input", "constant", "value", "local"};

// Each argument has so few values that it often goes back to an earlier one.
constexpr u32 choices = 3;
constexpr u32 null = choices;  // a further one, for pointers

constexpr u64 cell = 16;
constexpr u64 head_size = 2 * cell;
constexpr u64 entry_size = 3 * cell;

inline Mem plain_buffer(const Case& c, u64 size) { return blank_buffer(c, size); }

// What the arguments are chosen from.
struct Pool {
  Pool(const Case& c, u32 launches, Mem (*make)(const Case&, u64) = plain_buffer) : values{c.fresh()} {
    for (u32 i = 0; i < choices; ++i) {
      memory[output][i] = filled(c, make(c, head_size + launches * entry_size));
      store(c, memory[output][i].part(0, sizeof(u32)), Path::transfer, repeated(0));
      memory[input][i] = filled(c, make(c, head_size));
      memory[constant][i] = buffer(c, head_size);
    }
  }

  void verify_logs(const Case& c) const {
    for (u32 i = 0; i < choices; ++i) verify(c, memory[output][i]);
  }
  Source value_data(u32 choice) const { return values.advanced(choice * cell); }
  cl_uint4 value_of(u32 choice) const {
    cl_uint4 bytes;
    value_data(choice).generate({reinterpret_cast<u8*>(&bytes), cell});
    return bytes;
  }

  Mem memory[3][choices + 1];  // for each pointer argument
  Source values;
  u32 entries[choices] = {};
};

// Two of the largest fit the least local memory of any device.
constexpr u32 local_cells(u32 choice) { return 1 + 11 * choice; }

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
      kernel.local(local_cells(choice) * cell).local(local_cells(choice) * cell).arg(local_cells(choice));
    } else if (argument == value) {
      kernel.bytes(pool.value_of(choice).s, cell);
    } else {
      choice == null ? kernel.arg(cl_mem{}) : kernel.arg(operand(argument));
    }
  }
  u32 another(Argument argument) const { return (chosen[argument] + c.random.between(1, 2)) % choices; }
  void change(Argument argument) { set(argument, another(argument)); }
  void change_some() {
    for (const Argument argument : arguments) {
      if (c.random.one_in(3)) change(argument);
    }
  }

  void launch(const EnqueueOptions& options = default_options) {
    if (kernel.launch(c, one_item, options)) predict();
  }

  void predict() {
    if (chosen[output] == null) return;
    const Mem& to = operand(output);
    u32& entries = pool.entries[chosen[output]];
    const Mem entry = to.from(head_size + entries * entry_size);
    track(c, to.part(0, sizeof entries), repeated(++entries));
    track(c, to.part(cell, cell), pool.value_data(chosen[value]));
    for (const Argument from : {input, constant}) {
      const Mem part = entry.part(from == input ? 0 : cell, cell);
      chosen[from] == null ? track(c, part, repeated(0))
                           : track_copy(c, part, operand(from).part(cell, cell));
    }
    track(c, entry.part(2 * cell, cell), pool.value_data(chosen[value]));
    mark_written(c, to, Path::kernel);
  }

  Mem& operand(Argument argument) const { return pool.memory[argument][chosen[argument]]; }

  const Case c;
  Pool& pool;
  Kernel kernel;
  u32 chosen[count_of(arguments)] = {};
};

}  // namespace clmemtest::logging
