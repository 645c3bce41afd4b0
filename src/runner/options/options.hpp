// The command line.
#pragma once

#include "harness/core/session.hpp"
#include "runner/options/errors.hpp"

namespace clmemtest {

constexpr size_t most_expect_files = 64;
using Globs = List<const char*, 1024>;

struct Options {
  static constexpr u32 no_bank = ~0U;

  enum Action : u8 { run, list, list_devices, list_traits, help, version } action = run;

  Globs patterns;
  Globs excluded;
  Globs required;
  u64 shard = 1;
  u64 shards = 1;
  const char* start_after = nullptr;
  bool fail_fast = false;
  List<const char*, 32> without;  // as typed
  Exclusions exclusions;          // what those names stand for; main() fills it in

  const char* device = nullptr;
  bool device_from_environment = false;
  const char* library = nullptr;
  const char* bitstream = nullptr;
  u32 bank = no_bank;
  u32 opencl_version = 0;  // 120 for 1.2; 0 to believe the device

  Settings settings;
  bool memory_given = false;  // by --max-memory, --full or --bulk-size
  bool seed_given = false;    // as a number, not as "random"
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
  bool quiet = false;
  bool uncovered = false;
  const char* trace = nullptr;

  const char* kernel_binary = nullptr;
  const char* save_kernel_binary = nullptr;

  const char* program = "clmemtest";
};

// Refuses a command line that makes no sense.
Options parse_options(int argc, char** argv);
const char* help_text();

// The options that decide what a test does, but for the seed and the rounds. Each starts with a space.
// `quote` turns a file's or device's name into one word.
Line conditions_text(const Options& options, Line (*quote)(const char*));
// " --without TRAIT+TRAIT".
Line without_option(const Traits& traits);
// " --repeat N --duration SECONDS", without the options that have their default.
Word rounds_text(u64 repeat, double seconds);
// A shell command that runs the first round of a case again, once the case's name is put after it.
Line rerun_command(const Options& options, u32 device_index);

}  // namespace clmemtest
