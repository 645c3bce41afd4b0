// One round of a test: takes it through all its cases, in as many workers as that needs.
#pragma once

#include <optional>

#include "runner/schedule/round_count.hpp"
#include "runner/schedule/shrinker.hpp"

namespace clmemtest {

class Round : NonCopyable {
 public:
  Round(const Options& options, WorkerManager& workers, Shrinker& shrinker, Judge& judge,
        ResultWriter& writer, RoundCount& rounds);

  // Gives the judge each case, and counts the round. Returns the reason if the whole round was skipped.
  Line run();

 private:
  // Why a worker has stopped running cases. It is lost by a crash or a time-out.
  enum class Stop : u8 {
    no_case_left,
    after_failure,  // so that it can be replaced, or a sequence can be shrunk
    lost_in_case,
    lost_in_damaged_worker,  // in a case, after another case's failure that may be the cause
    lost_between_cases,
    run_stopped,
    device_lost,
  };

  // A failure that the judge has yet to get.
  struct PendingFailure {
    CaseReport report;
    RoundsDone rounds = {};
    ResourceUse resource_use = {};
    bool round_is_unfinished = true;
    CaseCalls calls = {};
  };

  // A loss in a damaged worker. It waits until the case has run again in a fresh one.
  struct UnconfirmedLoss {
    PendingFailure failure;
    Line message;
    u32 case_index;
  };

  Stop run_cases();
  Stop classify() const;
  void on_message(const Message& message);
  void on_case_ended(const Message& message);
  std::optional<NotRunReason> reason_to_abandon(Stop stop) const;

  PendingFailure failure_in_shared_memory(const CaseReport& report);
  void judge_open_failure();
  void judge_lost_worker();
  UnconfirmedLoss prepare_retry();
  void judge_unconfirmed_loss(const UnconfirmedLoss& loss);
  void judge_failure(PendingFailure failure, bool may_shrink);

  const Options& options_;
  WorkerManager& workers_;
  Shrinker& shrinker_;
  Judge& judge_;
  ResultWriter& writer_;
  RoundCount& rounds_;

  Task task_;  // its `first_case` is the next case to run
  Line skip_reason_;
  bool has_failure_ = false;
  bool has_lost_worker_ = false;
  u32 crashes_ = 0;   // that count towards the limit
  u32 timeouts_ = 0;  // likewise

  // Of the latest worker.
  TaskResult result_;
  bool has_begun_a_case_ = false;
  // A case that has reported a failure and not yet ended, or a sequence that waits to be shrunk.
  std::optional<PendingFailure> open_failure_;
};

}  // namespace clmemtest
