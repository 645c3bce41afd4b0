#include "runner/options/options.hpp"

namespace clmemtest {

const char* help_text() {
  return R"(Usage: clmemtest [OPTION]... [PATTERN]...
Test whether an OpenCL driver can be trusted with data, and print the results as TAP.
A PATTERN is a glob over test names, such as 'alloc_*'. Without one, all tests run.
With a slash it selects cases: 'image_*/rgba.*'. So it does in --exclude and --expect.

Information:
  --list                     print the selected tests and their purposes, or for TEST/CASE the cases
  --list-devices             print the devices with their indexes
  --list-traits              print the features and traits by which faults are described
  --uncovered                after the run, print the legal pairs of traits that no call had
  --help, --version

Selection:
  --exclude GLOB             leave matching tests or cases out
  --without NAME             make no call that uses this feature or trait, or all of TRAIT+TRAIT
  --shard I/N                run every Nth test, starting with the Ith (I from 1)
  --start-after NAME         leave out the tests up to and including this one
  --quick                    leave out variations and costly tests; within 16 MiB
  --fail-fast                after a failure, report the rest as skipped
  --require GLOB             a matching test that would skip fails

Driver:
  --device SEL               an index, part of a device or platform name, or a type such as gpu
                             (default: $CL_DEVICE_TYPE, else the first GPU or accelerator)
  --library PATH             a loader, a vendor's library or a bare ICD
  --kernel-binary FILE       take the kernels from FILE, for a device with no compiler
  --save-kernel-binary FILE  compile the kernels into FILE, then run the tests
  --opencl-version X.Y       take the device as this version, whatever it claims
  --bitstream FILE           FPGAs: load this file, of any design, before the first buffer
  --bank N                   FPGAs: use this memory bank only

Memory:
  --full                     go to the device's limits (default: a test holds at most 256 MiB)
  --max-memory SIZE          let a test hold at most SIZE, such as 512M or 1.5GiB
  --bulk-size SIZE           let the tests that fill memory work on at most SIZE
                             (default: by the device's speed, unless one of the two above is given)
  --arena SIZE               the program's own memory (default 64 MiB, at least 1 MiB)
  --alloc-percent N          alloc_ tests: aim at N percent of the target
  --no-fill                  alloc_ tests: write and check only the last 16 bytes of each object
  --no-execute               alloc_ tests: check by reading back, not with a kernel

Running:
  --seed N|random            the seed of all data and choices (default 1)
  --repeat N                 run each test N times with new data
  --duration TIME            repeat the tests for TIME in all, such as 90s, 10m or 2h
  --timeout SECONDS          fail a test that makes no progress for so long (default 60)
  --keep-going               go on after any number of crashes, time-outs and failed rounds
  --isolate                  start a new worker process for each test
  --no-fork                  use no worker process, for a debugger
  --trace FILE               write every call and host access to FILE, for a reproducer

Boards and CI:
  --quiet                    print only the header, the results and the summary; --output gets all
  --output FILE              also write the TAP to FILE, synced before each test
  --resume                   go on with the run in the --output file, if there is one
  --expect FILE              known failures, as lines of TEST[/CASE],Status[(CLASS)];
                             several files add up
  --kmsg                     mark tests in the kernel log, and show its warnings
  --lava                     add LAVA's result lines

Exit status: 0 nothing failed, 1 a test failed, 2 bad usage, 3 could not run.
)";
}

}  // namespace clmemtest
