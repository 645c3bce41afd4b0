// The least device that the embedded profile allows. It refuses all that goes beyond what it reports.
//   least_limits      the minimum of each limit, a work-group of one item, and only the required image
//   formats fewest_features   no extensions, 64-bit types, 3D images, sub-devices, out-of-order queues or SVM
#include <algorithm>
#include <numeric>
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

constexpr size_t largest_allocation = MiB;
constexpr size_t longest_image_side = 2048;
constexpr size_t sub_buffer_alignment = 4 * KiB;  // it has no upper limit
constexpr size_t most_layers = 256;
constexpr size_t parameter_bytes = 256;
constexpr size_t constant_bytes = KiB;
constexpr size_t most_constant_arguments = 4;
constexpr size_t local_bytes = KiB;
constexpr size_t most_read_images = 8;
constexpr size_t most_written_images = 1;  // as before OpenCL 2.0

const std::map<cl_device_info, cl_ulong> limits = {{CL_DEVICE_GLOBAL_MEM_SIZE, 4 * largest_allocation},
                                                   {CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_allocation},
                                                   {CL_DEVICE_MAX_COMPUTE_UNITS, 1},
                                                   {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 8 * sub_buffer_alignment},
                                                   {CL_DEVICE_MAX_WORK_GROUP_SIZE, 1},
                                                   {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 0},
                                                   {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 0},
                                                   {CL_DEVICE_IMAGE2D_MAX_WIDTH, longest_image_side},
                                                   {CL_DEVICE_IMAGE2D_MAX_HEIGHT, longest_image_side},
                                                   {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, longest_image_side},
                                                   {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, most_layers},
                                                   {CL_DEVICE_MAX_PARAMETER_SIZE, parameter_bytes},
                                                   {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant_bytes},
                                                   {CL_DEVICE_MAX_CONSTANT_ARGS, most_constant_arguments},
                                                   {CL_DEVICE_LOCAL_MEM_SIZE, local_bytes},
                                                   {CL_DEVICE_MAX_READ_IMAGE_ARGS, most_read_images},
                                                   {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, most_written_images},
                                                   {CL_DEVICE_MAX_SAMPLERS, 8}};

const cl_device_info absent[] = {CL_DEVICE_IMAGE3D_MAX_WIDTH,         CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                 CL_DEVICE_IMAGE3D_MAX_DEPTH,         CL_DEVICE_DOUBLE_FP_CONFIG,
                                 CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
                                 CL_DEVICE_SVM_CAPABILITIES,          CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE};

cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info what, size_t room, void* out,
                               size_t* size) {
  // The real answer gives the size of the type.
  const auto number = [&](cl_ulong value) {
    size_t bytes = 0;
    next.clGetDeviceInfo(device, what, 0, nullptr, &bytes);
    return answer(&value, std::min(bytes, sizeof value), room, out, size);
  };
  constexpr char profile[] = "EMBEDDED_PROFILE";
  if (what == CL_DEVICE_PROFILE) return answer(profile, sizeof profile, room, out, size);
  if (on("least_limits")) {
    const size_t one_item[] = {1, 1, 1};
    if (what == CL_DEVICE_MAX_WORK_ITEM_SIZES) return answer(one_item, sizeof one_item, room, out, size);
    if (limits.count(what) != 0) return number(limits.at(what));
  }
  if (on("fewest_features")) {
    if (what == CL_DEVICE_EXTENSIONS) return answer("", 1, room, out, size);
    if (what == CL_DEVICE_EXTENSIONS_WITH_VERSION) return CL_INVALID_VALUE;
    if (what == CL_DEVICE_QUEUE_PROPERTIES) return number(CL_QUEUE_PROFILING_ENABLE);
    if (what == CL_DEVICE_PARTITION_PROPERTIES || std::count(std::begin(absent), std::end(absent), what) != 0)
      return number(0);
  }
  return next.clGetDeviceInfo(device, what, room, out, size);
}

bool is_required(const cl_image_format& format) {
  const cl_channel_type type = format.image_channel_data_type;
  return format.image_channel_order == CL_RGBA &&
         (type == CL_UNORM_INT8 || type == CL_UNORM_INT16 || (type >= CL_SIGNED_INT8 && type <= CL_FLOAT));
}

cl_int CL_API_CALL image_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                 cl_uint room, cl_image_format* out, cl_uint* count) {
  std::vector<cl_image_format> all(400);
  cl_uint listed = 0;
  const cl_int error = next.clGetSupportedImageFormats(context, flags, type, all.size(), all.data(), &listed);
  const auto end = std::stable_partition(all.begin(), all.begin() + listed, is_required);
  *count = end - all.begin();
  std::copy_n(all.begin(), std::min(room, *count), out);
  return error;
}

cl_int image_error(const cl_image_format& format, const cl_image_desc& image) {
  if (image.image_type == CL_MEM_OBJECT_IMAGE3D && on("fewest_features")) return CL_INVALID_OPERATION;
  if (!on("least_limits")) return CL_SUCCESS;
  if (std::max(image.image_width, image.image_height) > longest_image_side ||
      image.image_array_size > most_layers)
    return CL_INVALID_IMAGE_SIZE;
  return is_required(format) ? CL_SUCCESS : CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

template <auto slot, class... Arguments>
cl_mem create_unless(cl_int refusal, cl_int* error, Arguments... arguments) {
  *error = refusal;
  return refusal == CL_SUCCESS ? (next.*slot)(arguments..., error) : nullptr;
}

cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                     const void* region, cl_int* error) {
  const bool aligned = static_cast<const cl_buffer_region*>(region)->origin % sub_buffer_alignment == 0;
  return create_unless<&cl_icd_dispatch::clCreateSubBuffer>(
      aligned ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET, error, parent, flags, type, region);
}

void hook_creation(cl_icd_dispatch& table) {
  table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
    const cl_int refusal = on("least_limits") && size > largest_allocation ? CL_INVALID_BUFFER_SIZE : 0;
    return create_unless<&cl_icd_dispatch::clCreateBuffer>(refusal, error, context, flags, size, host);
  };
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* image, void* host, cl_int* error) {
    return create_unless<&cl_icd_dispatch::clCreateImage>(image_error(*format, *image), error, context, flags,
                                                          format, image, host);
  };
  table.clCreateImage2D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             size_t width, size_t height, size_t pitch, void* host, cl_int* error) {
    const cl_image_desc image{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, pitch, 0, 0, 0, {}};
    return create_unless<&cl_icd_dispatch::clCreateImage2D>(image_error(*format, image), error, context,
                                                            flags, format, width, height, pitch, host);
  };
}

// What the arguments of a kernel use of each limit.
struct Use {
  size_t parameter_bytes = 0;
  size_t constant_bytes = 0;
  size_t constant_arguments = 0;
  size_t read_images = 0;
  size_t written_images = 0;
};
std::map<cl_kernel, std::map<cl_uint, Use>> uses;

cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const auto qualifier = [&](cl_kernel_arg_info what) {
    cl_uint found = 0;
    real.clGetKernelArgInfo(kernel, index, what, sizeof found, &found, nullptr);
    return found;
  };
  const cl_uint space = qualifier(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const cl_uint access = qualifier(CL_KERNEL_ARG_ACCESS_QUALIFIER);
  Use use{space == CL_KERNEL_ARG_ADDRESS_LOCAL ? sizeof(void*) : size};
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT && value != nullptr) {
    use.constant_arguments = 1;
    use.constant_bytes = mem_info<size_t>(*static_cast<const cl_mem*>(value), CL_MEM_SIZE);
  }
  use.read_images = access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? 1 : 0;
  use.written_images = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? 1 : 0;
  {
    const Guard guard(lock);
    uses[kernel][index] = use;
  }
  return next.clSetKernelArg(kernel, index, size, value);
}

bool exceeds_limits(cl_kernel kernel, cl_device_id device) {
  cl_ulong local = 0;
  real.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, nullptr);
  const Guard guard(lock);
  const auto total = [&](size_t Use::*part) {
    return std::accumulate(uses[kernel].begin(), uses[kernel].end(), size_t{0},
                           [&](size_t sum, const auto& argument) { return sum + argument.second.*part; });
  };
  return local > local_bytes || total(&Use::parameter_bytes) > parameter_bytes ||
         total(&Use::constant_bytes) > constant_bytes ||
         total(&Use::constant_arguments) > most_constant_arguments ||
         total(&Use::read_images) > most_read_images || total(&Use::written_images) > most_written_images;
}

void hook_launches(cl_icd_dispatch& table) {
  table.clBuildProgram = [](cl_program program, cl_uint count, const cl_device_id* devices,
                            const char* options, auto... rest) {
    const std::string with_qualifiers =
        std::string(options != nullptr ? options : "") + " -cl-kernel-arg-info";
    return next.clBuildProgram(program, count, devices, with_qualifiers.c_str(), rest...);
  };
  table.clSetKernelArg = set_argument;
  table.clReleaseKernel = [](cl_kernel kernel) {
    {
      const Guard guard(lock);
      uses.erase(kernel);
    }
    return next.clReleaseKernel(kernel);
  };
  table.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                      auto... reply) {
    const size_t one = 1;
    return what == CL_KERNEL_WORK_GROUP_SIZE || what == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
               ? answer(&one, sizeof one, reply...)
               : next.clGetKernelWorkGroupInfo(kernel, device, what, reply...);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t* offset, const size_t* global, const size_t* local,
                                    auto... rest) {
    if (local != nullptr && *std::max_element(local, local + dimensions) > 1)
      return CL_INVALID_WORK_GROUP_SIZE;
    if (exceeds_limits(kernel, queue_info<cl_device_id>(queue, CL_QUEUE_DEVICE))) return CL_OUT_OF_RESOURCES;
    const size_t one_item[] = {1, 1, 1};
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, one_item, rest...);
  };
}

// Makes each use of a missing type or function a compile error.
std::string missing_language() {
  std::string text = "#define __EMBEDDED_PROFILE__ 1\n";
  for (const std::string extension : {"fp64", "fp16", "int64", "int64_base_atomics", "3d_image_writes"})
    text += "#undef cl_khr_" + extension + "\n";
  std::vector<std::string> names = {"image3d_t"};
  for (const char* width : {"", "2", "3", "4", "8", "16"}) {
    for (const std::string type : {"long", "ulong", "double"}) names.push_back(type + width);
  }
  for (const std::string operation :
       {"add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"})
    names.push_back("atomic_" + operation);
  for (const std::string& name : names)
    text.append("#undef " + name).append("\n#define " + name).append(" @\n");
  return text;
}

void remove_features(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = [](cl_context context, cl_uint /*count*/, const char** sources,
                                       const size_t* /*lengths*/, cl_int* error) {
    const std::string text = missing_language() + sources[0];
    const char* source = text.c_str();
    return next.clCreateProgramWithSource(context, 1, &source, nullptr, error);
  };
  table.clCreateCommandQueue = [](cl_context context, cl_device_id device,
                                  cl_command_queue_properties properties, cl_int* error) {
    *error = CL_INVALID_QUEUE_PROPERTIES;
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0
               ? nullptr
               : next.clCreateCommandQueue(context, device, properties, error);
  };
  table.clCreateSubDevices = [](auto...) { return CL_INVALID_VALUE; };
  table.clSVMAlloc = [](auto...) -> void* { return nullptr; };
}

}  // namespace

void hook_least_device(cl_icd_dispatch& table) {
  if (!on("least_limits") && !on("fewest_features")) return;
  next = table;
  table.clGetDeviceInfo = device_info;
  hook_creation(table);
  if (on("fewest_features")) remove_features(table);
  if (!on("least_limits")) return;
  table.clGetSupportedImageFormats = image_formats;
  table.clCreateSubBuffer = create_sub_buffer;
  hook_launches(table);
}

}  // namespace faulty
