#include "suites/memory/queued_passes.hpp"

#include "suites/common/suite.hpp"

namespace clmemtest {

QueuedPasses::QueuedPasses(const Case& c, const Mem& buffer)
    : c_(c),
      buffer_(buffer),
      log_(clmemtest::buffer(c, most_checks * most_record_bytes)),
      block_(host(c, log_.size)),
      filler_(c, kernels::pattern_fill),
      checker_(c, kernels::pattern_check),
      inverter_(c, kernels::pattern_invert) {}

void QueuedPasses::write(const Pattern& pattern) {
  filler_.fill(buffer_, {pattern}, default_options);
  track(c_, buffer_, {pattern});
}

void QueuedPasses::read(const Pattern& pattern, Pass pass) {
  PatternKernel& kernel = pass == Pass::check ? checker_ : inverter_;
  const size_t offset = narrow(checks_.size() * most_record_bytes);
  const PatternCheck& check =
      checks_.add(kernel.prepare_check(buffer_, {pattern}, pass == Pass::invert_downwards));
  kernel.launch_check();
  submit(c_, default_options, [&](const Command& command) {
    return command.enqueue(api.clEnqueueCopyBuffer, kernel.results(), log_.handle(), 0, offset,
                           narrow(check.records * sizeof(Tally)));
  });
  // Some drivers start nothing before a flush.
  if (checks_.size() % 8 == 1) flush(c_);
  if (pass != Pass::check) track(c_, buffer_, {pattern.inverted()});
}

void QueuedPasses::collect(Callback<void(const Mismatch&)> found, Callback<void(const Mismatch&)> checked) {
  if (!checks_.empty()) copy(c_, block_, log_.part(0, checks_.size() * most_record_bytes), untracked());
  c_.verdict.suspect = CallId::clEnqueueNDRangeKernel;
  mark_written(c_, buffer_, Path::kernel);
  for (size_t i = 0; i < checks_.size() && c_.ok(); ++i)
    checked(evaluate_records(c_, checks_[i], block_.from(i * most_record_bytes), found));
  checks_.truncate(0);
}

}  // namespace clmemtest
