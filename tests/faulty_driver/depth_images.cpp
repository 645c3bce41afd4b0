// With the switch depth_images, cl_khr_depth_images, which PoCL lacks: such an image has the order CL_R.
#include <vector>

#include "driver.hpp"

namespace faulty {
namespace {

cl_icd_dispatch next;

constexpr const char* in_kernels = R"(
#define image2d_depth_t image2d_t
#define image2d_array_depth_t image2d_array_t
#define DEPTH __attribute__((overloadable))
DEPTH float get_depth(read_only image2d_t image, sampler_t s, int2 at) { return read_imagef(image, s, at).x; }
DEPTH float get_depth(read_only image2d_array_t image, sampler_t s, int4 at) { return read_imagef(image, s, at).x; }
DEPTH void set_depth(write_only image2d_t image, int2 at, float depth) { write_imagef(image, at, (float4)depth); }
DEPTH void set_depth(write_only image2d_array_t image, int4 at, float depth) { write_imagef(image, at, (float4)depth); }
#define read_imagef get_depth
#define write_imagef set_depth
)";

cl_int CL_API_CALL list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                                cl_image_format* out, cl_uint* count) {
  const cl_int error = next.clGetSupportedImageFormats(context, flags, type, room, out, count);
  if (error != CL_SUCCESS || (type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE2D_ARRAY))
    return error;
  for (const cl_channel_type channel : {CL_UNORM_INT16, CL_FLOAT}) {
    if (*count < room) out[*count] = {CL_DEPTH, channel};
    ++*count;
  }
  return error;
}

}  // namespace

void hook_depth_images(cl_icd_dispatch& table) {
  if (!on("depth_images")) return;
  next = table;
  offer("cl_khr_depth_images");
  table.clGetSupportedImageFormats = list_formats;
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* given,
                           auto... rest) {
    cl_image_format format = *given;
    if (format.image_channel_order == CL_DEPTH) format.image_channel_order = CL_R;
    return next.clCreateImage(context, flags, &format, rest...);
  };
  table.clCreateProgramWithSource = [](cl_context context, cl_uint /*one*/, const char** sources,
                                       const size_t* /*lengths*/, cl_int* error) {
    const std::string given = *sources;
    const std::string text = given.find("image2d_depth_t") != std::string::npos ? in_kernels + given : given;
    const char* source = text.c_str();
    return next.clCreateProgramWithSource(context, 1, &source, nullptr, error);
  };
}

}  // namespace faulty
