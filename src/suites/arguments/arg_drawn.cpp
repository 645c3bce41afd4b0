// A kernel whose parameters are drawn at random, with arguments that are set in any order: to null, to the
// same value again, and on clones.
#include <optional>

#include "embedded.hpp"
#include "suites/common/copy_methods.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile drawn_file{embedded::drawn, "", false, true};
constexpr KernelId drawn_arguments{&drawn_file, "drawn_arguments"};

// These follow kernels/drawn.cl.
constexpr size_t parameter_count = 12;
constexpr u64 slot = 128;

constexpr size_t steps = 200;
constexpr u32 most_launches = 64;
// Each argument takes one of so few values that it often returns to an earlier one. Pointers can be null
// besides.
constexpr u32 choice_count = 3;
constexpr u32 null_choice = choice_count;

struct Parameter {
  enum Kind : u8 { value, global, constant, local, image } kind = value;
  const char* element = "uint";
  u64 element_size = 4;
  u64 components = 1;
  Mem choices[choice_count];  // the bytes of a value, a buffer whose second element is logged, or an image

  // A vector of three has the size of four.
  u64 size() const { return element_size * (components == 3 ? 4 : components); }
};

Parameter draw_parameter(const Case& c) {
  static constexpr struct {
    const char* name;
    u64 size;
  } elements[] = {{"char", 1}, {"short", 2}, {"int", 4}, {"float", 4}, {"long", 8}};
  static constexpr Parameter::Kind kinds[] = {Parameter::value,  Parameter::value,    Parameter::value,
                                              Parameter::global, Parameter::constant, Parameter::local,
                                              Parameter::image};
  static constexpr u64 widths[] = {1, 1, 2, 3, 4, 8, 16};
  Parameter parameter;
  parameter.kind = kinds[c.random.below(count_of(kinds) - (c.device.has(images) ? 0 : 1))];
  if (parameter.kind == Parameter::image) parameter.components = 4;
  if (parameter.kind >= Parameter::local) return parameter;
  const auto& element = elements[c.random.below(count_of(elements) - (c.device.has(long_integers) ? 0 : 1))];
  parameter.element = element.name;
  parameter.element_size = element.size;
  parameter.components = c.random.pick(widths);
  return parameter;
}

class DrawnKernel {
 public:
  explicit DrawnKernel(const Case& c)
      : c_(c), log_(buffer(c, slot + most_launches * parameter_count * slot)) {
    store(c, log_.part(0, sizeof(u32)), Path::transfer, repeated(0));
    const Line options = draw_parameters();
    objects_[0].kernel.emplace(c, drawn_arguments, options.c_str()).at(parameter_count).arg(log_);
    const u64 first = c.random.below(parameter_count);
    // Steps of 5 reach all twelve.
    for (u64 i = 0; i < parameter_count; ++i) set(objects_[0], (first + 5 * i) % parameter_count, 0);
  }

  void take_step(Random random, bool may_clone) {
    KernelObject& object = objects_[random.below(count_of(objects_)) % object_count_];
    if (random.one_in(4)) return launch(object, random.one_in(4));
    if (random.one_in(24) && may_clone && object_count_ < count_of(objects_)) {
      KernelObject& clone = objects_[object_count_];
      clone.kernel.emplace(object.kernel->clone());
      memcpy(clone.chosen, object.chosen, sizeof clone.chosen);
      object_count_ += c_.ok() ? 1 : 0;
      return;
    }
    const size_t index = random.below(parameter_count);
    const bool is_pointer =
        parameters_[index].kind == Parameter::global || parameters_[index].kind == Parameter::constant;
    set(object, index, static_cast<u32>(random.below(choice_count + (is_pointer ? 1 : 0))));
  }

  // The fourth element of a vector of three is unknown.
  void verify_log() const {
    mark_written(c_, log_, Path::kernel);
    verify(c_, log_, Path::other, Unknown::is_left_out);
  }

 private:
  struct KernelObject {
    std::optional<Kernel> kernel;
    u32 chosen[parameter_count] = {};
  };

  // Keeps within the least limits of an embedded device where this one has them. Returns the build options.
  Line draw_parameters() {
    static constexpr const char* kind_names[] = {"VALUE", "GLOBAL", "CONSTANT", "LOCAL", "IMAGE"};
    constexpr u64 pointer_size = 8;
    // Half of the room is left to the driver's own arguments, and alignment may double the size of each of
    // ours.
    u64 room = device_value<size_t>(c_.queue->device, CL_DEVICE_MAX_PARAMETER_SIZE) / 2 -
               (parameter_count + 1) * pointer_size;
    u32 counts[count_of(kind_names)] = {};
    Line options;
    for (size_t i = 0; i < parameter_count; ++i) {
      Parameter& parameter = parameters_[i] = draw_parameter(c_);
      const u64 extra =
          parameter.kind == Parameter::value && parameter.size() > pointer_size ? 2 * parameter.size() : 0;
      if (extra > room || (parameter.kind != Parameter::value && ++counts[parameter.kind] > 3))
        parameter = {};
      room -= extra > room ? 0 : extra;
      for (Mem& mem : parameter.choices) mem = make_choice(parameter);
      options.add(" -DK%zu=%s -DT%zu=%s", i, kind_names[parameter.kind], i, parameter.element);
      if (parameter.components > 1) options.add("%llu", parameter.components);
    }
    return options;
  }

  Mem make_choice(const Parameter& parameter) const {
    switch (parameter.kind) {
      case Parameter::value: return host(c_, parameter.size(), 0, normal_floats);
      case Parameter::local: return {};
      case Parameter::image: return image(c_, pixel_format(), {CL_MEM_OBJECT_IMAGE2D, {2, 1, 1}});
      default: return buffer_with(c_, 2 * parameter.size(), {c_.new_pattern(normal_floats)});
    }
  }

  void set(KernelObject& object, size_t index, u32 choice) const {
    const Parameter& parameter = parameters_[index];
    Kernel& kernel = object.kernel->at(index);
    if (choice == null_choice) {
      kernel.arg(cl_mem{});
    } else if (parameter.kind == Parameter::local) {
      kernel.local((2 + 7 * choice) * sizeof(u32));
    } else if (parameter.kind == Parameter::value) {
      kernel.bytes(parameter.choices[choice].pointer(), narrow(parameter.size()));
    } else {
      kernel.arg(parameter.choices[choice]);
    }
    if (c_.ok()) object.chosen[index] = choice;
  }

  void launch(KernelObject& object, bool flushes) {
    if (launches_ == most_launches) return;
    EnqueueOptions options = non_blocking();
    options.flush = flushes;
    if (!object.kernel->launch(c_, one_work_item, options)) return;
    for (size_t i = 0; i < parameter_count && c_.ok(); ++i) {
      const Parameter& parameter = parameters_[i];
      const Mem to = log_.part(slot + (launches_ * parameter_count + i) * slot, parameter.size());
      if (object.chosen[i] == null_choice || parameter.kind == Parameter::local) {
        track(c_, to, repeated(parameter.kind == Parameter::local ? i + 1 : 0));
      } else {
        const Mem& from = parameter.choices[object.chosen[i]];
        track_copy(c_, to, from.from(from.size - to.size));
      }
      if (parameter.components == 3) forget(c_, to.from(3 * parameter.element_size));
    }
    track(c_, log_.part(0, sizeof(u32)), repeated(++launches_));
  }

  const Case& c_;
  const Mem log_;
  Parameter parameters_[parameter_count];
  KernelObject objects_[3];
  size_t object_count_ = 1;
  u32 launches_ = 0;
};

// Each case builds a program, so there are few. Every round of --repeat or --duration draws others.
void drawn_kernels(Test& test) {
  for (u32 number = 0; number < (test.settings.full ? 12 : 2); ++number) {
    run_case(test, {"kernel_%u", number}, [&](const Case& c) {
      if (device_value<size_t>(c.queue->device, CL_DEVICE_MAX_PARAMETER_SIZE) < 256)
        return c.skip("a kernel's arguments may have less than 256 bytes");
      // Every other case has no clones, so that a fault of clones is not blamed on the types that were drawn.
      const bool may_clone = number % 2 == 0 && c.device.version >= 210;
      DrawnKernel kernel(c);
      for (size_t step = 0; step < steps; ++step) {
        // As in a sequence of commands, each step has its own seed, and one that is ruled out is left out.
        const Random random(c.random.next());
        if (c.takes_step(step)) c.try_unless_excluded([&] { kernel.take_step(random, may_clone); });
      }
      kernel.verify_log();
    });
  }
}

constexpr Row rows[] = {
    {"arg_drawn",
     "kernels with random parameters get their arguments, set in any order, again, to null and on clones",
     need::kernel(drawn_arguments) | mark::costly | mark::random_sequences, drawn_kernels},
};

}  // namespace

extern constexpr Suite arg_drawn_tests{rows, Rule::launch_captures_arguments};

}  // namespace clmemtest
