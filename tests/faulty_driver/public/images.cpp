// Public bugs in images.
#include <algorithm>
#include <array>

#include "bugs.hpp"

namespace faulty::bugs {
namespace {

using Triple = std::array<size_t, 3>;

void (*see_new_image)(cl_mem, cl_mem_flags, const cl_image_desc&);

cl_mem seen(cl_mem image, cl_mem_flags flags, const cl_image_desc& desc) {
  if (image != nullptr) see_new_image(image, flags, desc);
  return image;
}

bool has_first_pixels(cl_mem_flags flags) {
  return (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
}

Triple extent_of(const cl_image_desc& desc) {
  switch (desc.image_type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {desc.image_width, desc.image_array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D: return {desc.image_width, desc.image_height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return {desc.image_width, desc.image_height, desc.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D: return {desc.image_width, desc.image_height, desc.image_depth};
    default: return {desc.image_width, 1, 1};
  }
}

// Leaves zeros where the first upload did not reach.
void clear_from_slice(cl_mem image, const cl_image_desc& desc, size_t slice) {
  auto* context = mem_info<cl_context>(image, CL_MEM_CONTEXT);
  cl_device_id devices[16] = {};
  real.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, nullptr);
  cl_command_queue queue = real.clCreateCommandQueue(context, devices[0], 0, nullptr);
  const cl_uint zeros[4] = {};
  const Triple origin = {0, 0, slice};
  Triple region = extent_of(desc);
  region[2] -= slice;
  real.clEnqueueFillImage(queue, image, zeros, origin.data(), region.data(), 0, nullptr, nullptr);
  real.clFinish(queue);
  real.clReleaseCommandQueue(queue);
}

// An image gets none of the host's pixels if its description has 0 for an unused height or depth.
// https://github.com/kpet/clvk/commit/7c824fe037ad606ec80113f46e7890d1b71c82a1
void first_pixels_lost_at_depth_0(cl_icd_dispatch& table) {
  watch_new_images(table, [](cl_mem image, cl_mem_flags flags, const cl_image_desc& desc) {
    if (has_first_pixels(flags) && desc.buffer == nullptr &&
        (desc.image_height == 0 || desc.image_depth == 0))
      clear_from_slice(image, desc, 0);
  });
}

// A 3D image that is made from host memory gets only its first slice.
// https://github.com/kpet/clvk/commit/d2c0cd0b17990f2ab4dad10c631ade6c695cf714
void first_pixels_one_slice_only(cl_icd_dispatch& table) {
  watch_new_images(table, [](cl_mem image, cl_mem_flags flags, const cl_image_desc& desc) {
    if (has_first_pixels(flags) && desc.image_type == CL_MEM_OBJECT_IMAGE3D && desc.image_depth > 1)
      clear_from_slice(image, desc, 1);
  });
}

// A huge image is mapped through a buffer, which the unmap copies back only with CL_MEM_USE_HOST_PTR.
// https://github.com/intel/beignet/commit/d510f6871563f39e390feabb12687a7918b9d7a5
auto& stages = *new std::map<void*, cl_mem>;

void* CL_API_CALL map_through_stage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                    cl_map_flags flags, const size_t* origin, const size_t* region,
                                    size_t* row, size_t* slice, cl_uint count, const cl_event* waits,
                                    cl_event* event, cl_int* error) {
  const bool uses_host = (mem_info<cl_mem_flags>(image, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0;
  if (!is_huge_image(image) || uses_host || flags == CL_MAP_READ) {
    return next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row, slice, count, waits,
                                  event, error);
  }
  *row = region[0] * image_info(image, CL_IMAGE_ELEMENT_SIZE);
  if (slice != nullptr) *slice = image_info(image, CL_IMAGE_DEPTH) != 0 ? *row * region[1] : 0;
  const size_t size = *row * region[1] * region[2];
  cl_mem stage = real.clCreateBuffer(context_of(queue), 0, size, nullptr, error);
  cl_event copied = nullptr;
  const cl_int result =
      real.clEnqueueCopyImageToBuffer(queue, image, stage, origin, region, 0, count, waits, &copied);
  if (result != CL_SUCCESS) {
    real.clReleaseMemObject(stage);
    if (error != nullptr) *error = result;
    return nullptr;
  }
  void* pointer = real.clEnqueueMapBuffer(queue, stage, blocking, flags, 0, size, 1, &copied, event, error);
  real.clReleaseEvent(copied);
  const Guard guard(lock);
  stages[pointer] = stage;
  return pointer;
}

void huge_image_loses_mapped_writes(cl_icd_dispatch& table) {
  table.clEnqueueMapImage = map_through_stage;
  table.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem mem, void* pointer, auto... rest) {
    const auto stage = [&] {
      const Guard guard(lock);
      return stages.extract(pointer);
    }();
    if (stage.empty()) return next.clEnqueueUnmapMemObject(queue, mem, pointer, rest...);
    const cl_int error = real.clEnqueueUnmapMemObject(queue, stage.mapped(), pointer, rest...);
    real.clReleaseMemObject(stage.mapped());
    return error;
  };
}

}  // namespace

bool is_huge_image(cl_mem mem) {
  const auto type = mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE);
  if (type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE3D) return false;
  size_t size = 1;
  for (const cl_image_info factor : {CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH})
    size *= std::max<size_t>(image_info(mem, factor), 1);
  return size > 128 * MiB;
}

void watch_new_images(cl_icd_dispatch& table, void (*after)(cl_mem, cl_mem_flags, const cl_image_desc&)) {
  see_new_image = after;
  table.clCreateImage = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc* desc, auto... rest) {
    return seen(next.clCreateImage(context, flags, format, desc, rest...), flags, *desc);
  };
  table.clCreateImageWithProperties = [](cl_context context, const cl_mem_properties* properties,
                                         cl_mem_flags flags, const cl_image_format* format,
                                         const cl_image_desc* desc, auto... rest) {
    return seen(next.clCreateImageWithProperties(context, properties, flags, format, desc, rest...), flags,
                *desc);
  };
  table.clCreateImage2D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             size_t width, size_t height, auto... rest) {
    return seen(next.clCreateImage2D(context, flags, format, width, height, rest...), flags,
                {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, 0, 0, 0, 0, {}});
  };
  table.clCreateImage3D = [](cl_context context, cl_mem_flags flags, const cl_image_format* format,
                             size_t width, size_t height, size_t depth, auto... rest) {
    return seen(next.clCreateImage3D(context, flags, format, width, height, depth, rest...), flags,
                {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, 0, 0, 0, 0, {}});
  };
}

void plant_in_images(const std::string& name, cl_icd_dispatch& table) {
  if (name == "first_pixels_lost_at_depth_0") first_pixels_lost_at_depth_0(table);
  if (name == "first_pixels_one_slice_only") first_pixels_one_slice_only(table);
  if (name == "huge_image_loses_mapped_writes") huge_image_loses_mapped_writes(table);
}

}  // namespace faulty::bugs
