// A recorded kernel that copies SVM, and whose source pointer is updated between replays.
#pragma once

#include "harness/enqueue/mutable.hpp"
#include "harness/objects/svm.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {

constexpr Needs need_mutable_copy =
    need::kernel(kernels::copy_bytes) | need::capability(mutable_dispatch | svm_coarse);

class MutableCopy {
 public:
  explicit MutableCopy(const Case& c)
      : c_(c),
        commands_(c, ext::field_arguments),
        to_(filled(c, blank_svm(c, size))),
        sources_{filled(c, blank_svm(c, 2 * size)), filled(c, blank_svm(c, 2 * size))},
        from_(sources_[0].part(0, size)) {
    Kernel kernel(c, kernels::copy_bytes);
    commands_.record(kernel.arg(to_).arg(from_).arg(0, 0, size, size).arg(0, 0, 0, 0), one_work_item);
    finalize(c, commands_.recording);
  }

  // Draws another source, which is mostly not at the start of its allocation.
  void update() {
    from_ = c_.random.pick(sources_).part(c_.random.below(size), size);
    const ext::ArgumentUpdate pointer{1, 0, from_.pointer()};
    ext::DispatchUpdate change;
    change.svm_count = 1;
    change.svm_arguments = &pointer;
    commands_.change(0, change);
    commands_.update();
  }

  void replay_and_verify() {
    replay(c_, commands_.recording, default_options);
    finish(c_.on(commands_.recording.queues[0]));
    copy_by_kernel(c_, to_, from_, predicted());
    verify(c_, to_);
  }

 private:
  static constexpr u32 size = 100;

  const Case c_;
  MutableRecording commands_;
  const Mem to_;
  const Mem sources_[2];
  Mem from_;
};

}  // namespace clmemtest
