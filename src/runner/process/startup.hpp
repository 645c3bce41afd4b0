// From nothing to an open context: load the library, choose the device, report the header, save the kernels.
#pragma once

#include "cl/library.hpp"
#include "runner/options.hpp"

namespace clmemtest {

class Startup : NonCopyable {
 public:
  Startup(const Options& options, Span<const u8> kernel_binary, Session& session);

  // Each is false with the cause, and what to do about it, in `why`.
  bool list_devices(Line& why);
  // Only the first start of a run reports the header and saves kernels.
  bool start(bool first, Line& why);
  // After start(). False if no buffer can be used at all.
  bool check_reach(Line& why);

  // Of the chosen device, after start().
  const Facts& facts() const { return context_->facts; }
  u32 device_index() const { return device_index_; }

 private:
  void stage(const char* what);
  PRINTF_LIKE(3) void tell(Remark kind, const char* format, ...) const;
  bool load(Line& why);
  void print_devices(Remark kind) const;
  const ListedDevice* choose(const char*& chosen_as);
  bool read_bitstream(Span<const u8>& image, Line& why) const;
  void print_device(const ListedDevice& device, const char* chosen_as) const;
  void print_limits(const Context& context) const;

  const Options& options_;
  Span<const u8> kernel_binary_;
  Session& session_;
  Library library_;
  const Context* context_ = nullptr;  // of the chosen device alone
  u32 device_index_ = 0;
};

}  // namespace clmemtest
