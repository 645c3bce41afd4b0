// From nothing to an open context: load the library, choose the device, report the header, save the kernels.
#pragma once

#include "cl/library.hpp"
#include "runner/options/options.hpp"
#include "runner/records/output_line.hpp"

namespace clmemtest {

class HeaderReporter {
 public:
  virtual void header(Key key, const char* text) = 0;

 protected:
  ~HeaderReporter() = default;
};

// A trace repeats the header of the run.
void trace_header_line(Key key, const char* text);

class Startup : NonCopyable {
 public:
  Startup(const Options& options, Span<const u8> kernel_binary, Session& session, HeaderReporter& reporter);

  // Each is false with the cause, and what to do about it, in `why`.
  bool list_devices(Line& why);
  // Only the first start of a run reports the header and saves kernels.
  bool start(bool first, Line& why);
  // After start(). False if no buffer can be used at all.
  bool check_reach(bool& is_unproven, Line& why);

  // Of the chosen device, after start().
  const DeviceFacts& facts() const { return context_->facts; }
  const Context& context() const { return *context_; }
  u32 device_index() const { return device_index_; }

 private:
  void enter_stage(const char* what);
  PRINTF_LIKE(3) void header(Key key, const char* format, ...) const;
  void detail(const char* text) const;
  bool load(Line& why);
  void describe_devices(Callback<void(const char*)> visit) const;
  const ListedDevice* choose(const char*& chosen_as);
  bool save_kernels(Context& context, Line& why);
  bool read_bitstream(Span<const u8>& image, Line& why) const;
  void report_device(const ListedDevice& device, const char* chosen_as) const;
  void report_limits(const Context& context) const;

  const Options& options_;
  Span<const u8> kernel_binary_;
  Session& session_;
  HeaderReporter& reporter_;
  Library library_;
  const Context* context_ = nullptr;  // of the chosen device alone
  u32 device_index_ = 0;
};

}  // namespace clmemtest
