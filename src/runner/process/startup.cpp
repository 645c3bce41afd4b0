#include "runner/process/startup.hpp"

#include <cstdio>

#include "runner/process/device_choice.hpp"
#include "runner/process/kernel_file.hpp"

namespace clmemtest {

Startup::Startup(const Options& options, Span<const u8> kernel_binary, Session& session)
    : options_(options), kernel_binary_(kernel_binary), session_(session) {}

void Startup::stage(const char* what) {
  snprintf(session_.pulse.call, sizeof session_.pulse.call, "%s", what);
  session_.pulse.slow = 1;
  session_.pulse.beat();
}

void Startup::tell(Remark kind, const char* format, ...) const {
  Line text;
  va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  session_.reporter.remark(kind, text.c_str());
}

bool Startup::load(Line& why) {
  stage("loading the OpenCL library and listing its devices");
  List<Line, 32> tried;
  if (library_.open(options_.library, [&](const Line& cause) { tried.add(cause); })) return true;
  for (const Line& cause : tried) tell(Remark::detail, "tried %s", cause.c_str());
  why.add(
      "no OpenCL device found. Install the driver and register it in /etc/OpenCL/vendors, or name its "
      "library with --library. "
      "If it is there, check that you may open its device node in /dev.");
  return false;
}

void Startup::print_devices(Remark kind) const {
  size_t index = 0;
  for (const ListedDevice& device : library_.devices()) {
    tell(kind, "%zu %s: %s (%s)", index++, type_text(device.type), device.name.c_str(),
         device.platform_name.c_str());
  }
}

void Startup::print_header(const ListedDevice& device, const char* chosen_as, const Facts& facts) const {
  tell(Remark::header, "library: %s", library_.name());
  tell(Remark::header, "platform: %s", device.platform_name.c_str());
  tell(Remark::header, "device: %s", device.name.c_str());
  tell(Remark::header, "chosen: %s %zu of %zu, %s", type_text(device.type),
       static_cast<size_t>(&device - library_.devices().begin()), library_.devices().size(), chosen_as);
  tell(Remark::header, "driver: %s; %s; %s", device_text(device.id, CL_DRIVER_VERSION).c_str(),
       device_text(device.id, CL_DEVICE_VERSION).c_str(), device_text(device.id, CL_DEVICE_PROFILE).c_str());
  const u64 limit = options_.settings.memory_limit();
  tell(Remark::header, "limits: global memory %s%s, largest allocation %s, budget %s, arena %s",
       size_text(facts.global_memory).c_str(), facts.shares_host_memory ? " (shared with the host)" : "",
       size_text(facts.max_alloc).c_str(), limit == unlimited ? "full" : size_text(limit).c_str(),
       size_text(options_.arena).c_str());
}

bool Startup::list_devices(Line& why) {
  if (!load(why)) return false;
  print_devices(Remark::header);
  return true;
}

bool Startup::start(bool first, Line& why) {
  if (!session_.arena.reserve(options_.arena)) {
    why.add("cannot reserve an arena of %s; lower --arena", size_text(options_.arena).c_str());
    return false;
  }
  if (!load(why)) return false;
  const char* chosen_as = "";
  const ListedDevice* device = choose_device(options_, library_.devices(), chosen_as);
  if (device == nullptr) {
    print_devices(Remark::detail);
    why.add("no device matches %s '%s'; choose one of those above with --device",
            options_.device_from_environment ? "CL_DEVICE_TYPE" : "--device", options_.device);
    return false;
  }
  device_index_ = static_cast<u32>(device - library_.devices().begin());
  library_.use(device->platform);
  Devices roots;
  roots.add(device->id);
  const Devices alone = roots;
  for (const ListedDevice& other : library_.devices()) {
    if (other.platform == device->platform && &other != device) roots.add(other.id);
  }

  stage("querying the device");
  if (!gather_facts(device->platform, alone, session_.arena, facts_, why)) return false;
  if (first) print_header(*device, chosen_as, facts_);
  if (facts_.version < 110) {
    why.add("the device has only OpenCL 1.0, and the tests need 1.1");
    return false;
  }
  stage(kernel_binary_.size() == 0
            ? "clCreateContext"
            : "loading the kernel binary, which may be cut short or for another driver");
  session_.platform.attach(device->platform, roots, &session_.arena, kernel_binary_);
  Context* context = nullptr;
  if (session_.platform.open(alone, context, why) != Supply::available) {
    if (context == nullptr)
      why.add("; check that you may open the device's node in /dev, or choose another with --device");
    return false;
  }
  if (!first || options_.save_kernel_binary == nullptr) return true;

  stage("building the kernels for --save-kernel-binary");
  why.add("--save-kernel-binary: %s", facts_.has(compiler) ? "" : "the device has no compiler");
  return facts_.has(compiler) && context->programs.export_binary(
                                     [&](Span<const u8> binary) {
                                       return save_kernel_binary(options_.save_kernel_binary, binary, why);
                                     },
                                     why);
}

}  // namespace clmemtest
