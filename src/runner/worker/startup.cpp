#include "runner/worker/startup.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/content.hpp"
#include "base/system.hpp"
#include "runner/worker/device_choice.hpp"
#include "runner/worker/kernel_file.hpp"

namespace clmemtest {
namespace {

// The errors with which drivers refuse a context when they cannot open the device.
bool may_mean_no_access(cl_int error) {
  return is_out_of_memory(error) || error == CL_DEVICE_NOT_AVAILABLE || error == CL_DEVICE_NOT_FOUND ||
         error == CL_INVALID_DEVICE;
}

}  // namespace

void trace_header_line(Key key, const char* text) {
  if (key != Key::other) trace("about %s%s", prefix_of(key) + strlen("# "), text);
}

Startup::Startup(const Options& options, Span<const u8> kernel_binary, Session& session,
                 HeaderReporter& reporter)
    : options_(options), kernel_binary_(kernel_binary), session_(session), reporter_(reporter) {}

// Names what the worker does, in case it crashes or hangs there.
void Startup::enter_stage(const char* what) {
  snprintf(session_.worker_status.stage, sizeof session_.worker_status.stage, "%s", what);
  session_.worker_status.slow = 1;
  session_.worker_status.heartbeat();
}

void Startup::header(Key key, const char* format, ...) const {
  Line text;
  va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  reporter_.header(key, text.c_str());
}

void Startup::detail(const char* text) const { session_.reporter.remark(Remark::detail, text); }

bool Startup::load(Line& why) {
  enter_stage("loading the OpenCL library and listing its devices");
  List<Line, 32> tried;
  if (library_.open(options_.library, options_.opencl_version, [&](const Line& cause) { tried.add(cause); }))
    return true;
  for (const Line& cause : tried) detail(Line("tried %s", cause.c_str()).c_str());
  if (options_.library == nullptr && !library_.opened_any()) {
    detail(
        "no ICD loader could be opened. A registered driver needs one, such as Debian's ocl-icd-libopencl1");
  }
  why.add(
      "no OpenCL device found. Install the driver and register it in /etc/OpenCL/vendors, or name its "
      "library with --library. "
      "If it is there, check that you may open its device node in /dev.");
  return false;
}

void Startup::describe_devices(Callback<void(const char*)> visit) const {
  size_t index = 0;
  for (const ListedDevice& device : library_.devices()) {
    visit(Line("%zu %s: %s (%s)", index++, type_text(device.type), device.name.c_str(),
               device.platform_name.c_str())
              .c_str());
  }
}

// Libraries that no loader knows of are opened only where the others have nothing that fits.
const ListedDevice* Startup::choose(const char*& chosen_as) {
  const bool wants_fpga = options_.bitstream != nullptr && options_.device == nullptr;
  for (const bool everywhere : {false, true}) {
    if (everywhere && options_.library == nullptr) library_.add_unregistered();
    if (!wants_fpga) {
      if (const ListedDevice* found = choose_device(options_, library_.devices(), chosen_as)) return found;
      continue;
    }
    chosen_as = "the first accelerator, for --bitstream";
    for (const ListedDevice& device : library_.devices()) {
      if ((device.type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == 0) return &device;
    }
  }
  return choose_device(options_, library_.devices(), chosen_as);
}

bool Startup::read_bitstream(Span<const u8>& image, Line& why) const {
  if (options_.bitstream == nullptr) return true;
  const bool mapped = map_file(options_.bitstream, image);
  if (mapped && image.size() != 0) return true;
  why.add("--bitstream: cannot read '%s': %s", options_.bitstream, mapped ? "it is empty" : strerror(errno));
  return false;
}

void Startup::report_device(const ListedDevice& device, const char* chosen_as) const {
  header(Key::library, "%s", device.library);
  header(Key::platform, "%s", device.platform_name.c_str());
  header(Key::device, "%s", device.name.c_str());
  header(Key::chosen, "%s %zu of %zu, %s", type_text(device.type),
         static_cast<size_t>(&device - library_.devices().begin()), library_.devices().size(), chosen_as);
  const Phrase driver[] = {device_text(device.id, CL_DRIVER_VERSION),
                           device_text(device.id, CL_DEVICE_VERSION),
                           device_text(device.id, CL_DEVICE_PROFILE)};
  header(Key::driver, "%s; %s; %s", driver[0].c_str(), driver[1].c_str(), driver[2].c_str());
}

void Startup::report_limits(const Context& context) const {
  const DeviceFacts& facts = context.facts;
  const u64 limit = options_.settings.memory_limit();
  header(Key::limits, "global memory %s%s, largest allocation %s, budget %s, arena %s",
         size_text(facts.global_memory).c_str(), facts.shares_host_memory ? " (shared with the host)" : "",
         size_text(facts.max_alloc).c_str(), limit == unlimited ? "full" : size_text(limit).c_str(),
         size_text(options_.arena).c_str());
  if (options_.opencl_version != 0) {
    header(Key::version, "taken as OpenCL %u.%u", facts.claimed_version / 100,
           facts.claimed_version / 10 % 10);
  }
  if (!context.corrections.empty()) header(Key::corrected, "%s", context.corrections.c_str());
  for (const Bank& bank : context.banks)
    header(Key::bank, "%u: %s, %s", bank.index, bank.name.c_str(), size_text(bank.size).c_str());
}

// A kernel proves that bytes are on the device. Without one the header says how much is known of that.
bool Startup::check_reach(bool& is_unproven, Line& why) {
  const Context& context = *context_;
  Line cause;
  const bool kernels_reach_all = context.banks.size() <= 1 && context.programs.offers(kernels::paths, cause);
  if (!context.facts.keeps_host_copy || kernels_reach_all) return true;
  enter_stage("trying a first buffer");
  cause = {};
  const Reach reach = probe_reach(context, cause);
  if (reach == Reach::no_buffers && options_.bitstream == nullptr) {
    why.add(
        "no buffer can be used: %s. An FPGA needs a bitstream first: give one of any design for this board "
        "with --bitstream",
        cause.c_str());
    return false;
  }
  is_unproven = reach != Reach::own_memory;
  header(Key::reach, "%s%s",
         reach == Reach::own_memory
             ? "a trial read came from the device, not from the runtime's copy on the host"
             : "a pass cannot show that the device was reached: ",
         reach == Reach::own_memory ? ""
         : reach == Reach::one_copy
             ? "a trial found one copy of a buffer only, so either the device uses the "
               "host's memory, as in an SoC, or its DMA does nothing"
             : "the runtime may keep a copy on the host, and no kernel can look");
  return true;
}

bool Startup::list_devices(Line& why) {
  if (!load(why)) return false;
  if (options_.library == nullptr) library_.add_unregistered();
  describe_devices([&](const char* text) { reporter_.header(Key::other, text); });
  return true;
}

bool Startup::start(bool first, Line& why) {
  if (!session_.arena.reserve(options_.arena)) {
    why.add("cannot reserve an arena of %s; lower --arena", size_text(options_.arena).c_str());
    return false;
  }
  ContextOptions setup = {
      kernel_binary_, {}, options_.bank != Options::no_bank, options_.bank, options_.opencl_version};
  if (!read_bitstream(setup.bitstream, why) || !load(why)) return false;
  const char* chosen_as = "";
  const ListedDevice* device = choose(chosen_as);
  if (device == nullptr) {
    describe_devices([&](const char* text) { detail(text); });
    why.add("no device matches %s '%s'; choose one of those above with --device",
            options_.device_from_environment ? "CL_DEVICE_TYPE" : "--device", options_.device);
    return false;
  }
  device_index_ = static_cast<u32>(device - library_.devices().begin());
  library_.use(*device);
  Devices roots;
  roots.add(device->id);
  const Devices alone = roots;
  for (const ListedDevice& other : library_.devices()) {
    if (other.platform == device->platform && &other != device && !roots.full()) roots.add(other.id);
  }

  enter_stage("querying the device");
  if (first) report_device(*device, chosen_as);
  enter_stage(options_.bitstream != nullptr ? "clCreateContext and loading the bitstream"
              : kernel_binary_.size() == 0
                  ? "clCreateContext"
                  : "loading the kernel binary, which may be cut short or for another driver");
  session_.platform.attach(device->platform, roots, &session_.arena, setup);
  Context* context = nullptr;
  if (session_.platform.open(alone, context, why) != Availability::available) {
    if (last_call().id == CallId::clCreateContext && last_call().error != CL_SUCCESS) {
      why.add(may_mean_no_access(last_call().error)
                  ? "; check that you may open the device's node in /dev, or choose another with --device"
                  : "; choose another device with --device, or another driver with --library");
    }
    return false;
  }
  context_ = context;
  if (!first) return true;
  report_limits(*context);
  return options_.save_kernel_binary == nullptr || save_kernels(*context, why);
}

bool Startup::save_kernels(Context& context, Line& why) {
  enter_stage("building the kernels for --save-kernel-binary");
  // The start of the message, should this fail.
  why.add("--save-kernel-binary: %s", facts().has(compiler) ? "" : "the device has no compiler");
  return facts().has(compiler) && context.programs.export_binary(
                                      [&](Span<const u8> binary) {
                                        return save_kernel_binary(options_.save_kernel_binary, binary, why);
                                      },
                                      why);
}

}  // namespace clmemtest
