// What outlasts a test: the user's settings, the arena, the driver, and the way out for reports.
#pragma once

#include <atomic>

#include "cl/platform.hpp"

namespace clmemtest {

constexpr u64 default_budget = 256 * MiB;

struct Settings {
  u64 seed = 1;
  u64 max_memory = 0;  // 0 where the user gave none
  u64 alloc_percent = 100;
  bool full = false;
  bool no_fill = false;
  bool no_execute = false;

  u64 memory_limit() const { return max_memory != 0 ? max_memory : full ? unlimited : default_budget; }
};

// Shared with the supervisor, which can still read it when the worker hangs or is dead.
struct Pulse {
  std::atomic<u32> beats;
  std::atomic<u32> permille;  // of the running test; 0 if unknown
  std::atomic<u32> round;
  std::atomic<u32> slow;  // starting up or building kernels
  char call[sizeof(Phrase)];
  char step[sizeof(Phrase)];

  void beat() { beats.fetch_add(1, std::memory_order_relaxed); }
};

enum class Remark : u8 {
  header,
  note,
  measure,
  failure,
  detail,  // a further line of a failure
  output,  // what the driver printed
};

class Reporter {
 public:
  virtual void remark(Remark kind, const char* text) = 0;

 protected:
  ~Reporter() = default;
};

// Passes remarks to a lambda.
class Listener final : public Reporter {
 public:
  explicit Listener(Callback<void(Remark, const char*)> hear) : hear_(hear) {}
  void remark(Remark kind, const char* text) override { hear_(kind, text); }

 private:
  Callback<void(Remark, const char*)> hear_;
};

struct Session {
  const Settings& settings;
  Reporter& reporter;
  Pulse& pulse;
  Arena arena = {};
  Platform platform = {};
  KernelSet launched = 0;      // some drivers compile a kernel when it first runs
  u64 arena_floor = 0;         // below it lies host memory that the driver never let go of
  bool keeps_objects = false;  // it has failed to destroy an object, so waiting for that is of little use
};

}  // namespace clmemtest
