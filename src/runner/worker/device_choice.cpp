#include "runner/worker/device_choice.hpp"

#include <strings.h>

#include <cstring>

namespace clmemtest {
namespace {

// 0 if the text names no type.
cl_device_type type_named(const char* text) {
  constexpr struct {
    const char* name;
    cl_device_type type;
  } types[] = {{"cpu", CL_DEVICE_TYPE_CPU},
               {"gpu", CL_DEVICE_TYPE_GPU},
               {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
               {"custom", CL_DEVICE_TYPE_CUSTOM},
               {"all", CL_DEVICE_TYPE_ALL},
               {"default", CL_DEVICE_TYPE_DEFAULT}};
  for (const auto& known : types) {
    if (strcasecmp(text, known.name) == 0 ||
        strcasecmp(text, Word("CL_DEVICE_TYPE_%s", known.name).c_str()) == 0)
      return known.type;
  }
  return 0;
}

const ListedDevice* first_where(Span<const ListedDevice> devices,
                                Callback<bool(const ListedDevice&)> matches) {
  for (const ListedDevice& device : devices) {
    if (matches(device)) return &device;
  }
  return nullptr;
}

const ListedDevice* first_of_type(Span<const ListedDevice> devices, cl_device_type type) {
  const ListedDevice* found =
      first_where(devices, [&](const ListedDevice& device) { return (device.type & type) != 0; });
  // Few drivers mark their default device.
  return found == nullptr && type == CL_DEVICE_TYPE_DEFAULT ? devices.begin() : found;
}

}  // namespace

const ListedDevice* choose_device(const Options& options, Span<const ListedDevice> devices,
                                  const char*& chosen_as) {
  const char* wanted = options.device;
  if (wanted == nullptr) {
    const ListedDevice* found = first_of_type(devices, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
    chosen_as = found != nullptr ? "the first GPU or accelerator"
                                 : "the first device, as there is no GPU or accelerator";
    return found != nullptr ? found : devices.begin();
  }
  chosen_as = options.device_from_environment ? "by CL_DEVICE_TYPE" : "by --device";
  if (u64 index = 0; parse_count(wanted, index))
    return index < devices.size() ? &devices[static_cast<size_t>(index)] : nullptr;
  if (const cl_device_type type = type_named(wanted); type != 0) return first_of_type(devices, type);
  const ListedDevice* named = first_where(devices, [&](const ListedDevice& device) {
    return strcasestr(device.name.c_str(), wanted) != nullptr;
  });
  if (named != nullptr) return named;
  return first_where(devices, [&](const ListedDevice& device) {
    return strcasestr(device.platform_name.c_str(), wanted) != nullptr;
  });
}

}  // namespace clmemtest
