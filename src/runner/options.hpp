// The command line.
#pragma once

#include "harness/core/session.hpp"

namespace clmemtest {

enum ExitStatus : int { nothing_failed = 0, test_failed = 1, bad_usage = 2, could_not_run = 3 };

constexpr size_t most_expect_files = 64;
using Globs = List<const char*, 1024>;

struct Options {
  static constexpr u32 no_bank = ~0U;

  enum Action : u8 { run, list, list_devices, help, version } action = run;

  Globs patterns;
  Globs excluded;
  Globs required;
  u64 shard = 1;
  u64 shards = 1;
  const char* start_after = nullptr;
  bool fail_fast = false;

  const char* device = nullptr;
  bool device_from_environment = false;
  const char* library = nullptr;
  const char* bitstream = nullptr;
  u32 bank = no_bank;
  u32 opencl_version = 0;  // 120 for 1.2; 0 to believe the device

  Settings settings;
  bool seed_given = false;  // as a number
  u64 repeat = 1;
  double duration = 0;

  double timeout = 60;
  bool isolate = false;
  bool no_fork = false;
  u64 arena = 64 * MiB;

  const char* output = nullptr;
  bool resume = false;
  List<const char*, most_expect_files> expect;
  bool kmsg = false;
  bool lava = false;
  const char* trace = nullptr;
  int trace_fd = -1;  // once the supervisor has opened it

  const char* kernel_binary = nullptr;
  const char* save_kernel_binary = nullptr;

  const char* program = "clmemtest";
};

Options parse_options(int argc, char** argv);
const char* help_text();
// The options that decide what a test does, less the seed and the repeats. `quote` makes names into words.
Line conditions_text(const Options& options, Line (*quote)(const char*));

// Prints one line to stderr. The second also exits with bad_usage.
PRINTF_LIKE(1) void warn(const char* format, ...);
[[noreturn]] PRINTF_LIKE(1) void refuse(const char* format, ...);

}  // namespace clmemtest
