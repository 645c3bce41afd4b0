// Random sequences of operations, checked against the harness's model of what each byte should hold. They
// find what no listed case tries. Most tests add one feature to plain buffers, so that a fault in another
// feature does not fail them.
#include "suites/model/run_sequence.hpp"

namespace clmemtest {
namespace {

// The orderings without host waits come first: if a wait returns too early, the commands that it leaves
// running may spoil the next case.
constexpr struct NamedOrdering {
  const char* name;
  Ordering ordering;
} orderings[] = {{"graph", Ordering::graph},
                 {"gated", Ordering::gated},
                 {"mixed", Ordering::mixed},
                 {"serial", Ordering::serial}};

// A gated sequence has neither releases nor semaphores, and only a host that may wait can wait for a
// callback.
bool suits(Ordering ordering, unsigned features) {
  if (features == with_callbacks) return ordering == Ordering::mixed || ordering == Ordering::serial;
  constexpr unsigned ungated = with_releases | with_handle_releases | with_context_release | with_semaphores;
  return ordering != Ordering::gated || features == with_everything || (features & ungated) == 0;
}

void sequences(Test& test, unsigned features) {
  constexpr size_t steps = 160;
  for (const NamedOrdering& named : orderings) {
    if (!suits(named.ordering, features)) continue;
    for (size_t number = 0; number < (test.settings.full ? 16 : 2); ++number) {
      run_case(test, variation_if(number > 0, {"%s_%zu", named.name, number}),
               [&](const Case& c) { run_sequence(c, named.ordering, features, steps); });
    }
  }
}

void serial_buffer_sequences(Test& test) {
  constexpr size_t steps = 250;
  for (size_t number = 0; number < 16; ++number) {
    run_case(test, variation_if(number > 0, {"episode_%zu", number}),
             [](const Case& c) { run_sequence(c, Ordering::serial, with_sub_buffers, steps); });
  }
}

constexpr Needs need_recording = need::capability(command_buffers | command_buffer_version_known);

constexpr Row rows[] = {
    {"transfer_model", "4000 random operations over buffers, queues and devices, against a model",
     need::devices(Group::any) | mark::random_sequences, serial_buffer_sequences, Rule::transfer_moves_bytes},
    {"model_buffers", "random graphs of commands on buffers, over several queues", mark::random_sequences,
     with<sequences, 0>},
    {"model_sub_buffers", "random graphs of commands on buffers and overlapping sub-buffers",
     mark::random_sequences, with<sequences, with_sub_buffers>},
    {"model_images", "random graphs of commands on buffers and images", need::images | mark::random_sequences,
     with<sequences, with_images>},
    {"model_buffer_images", "random graphs of commands on buffers and images made from them",
     need::images | need::v1_2 | mark::random_sequences, with<sequences, with_buffer_images>},
    {"model_svm", "random graphs of commands on buffers and SVM",
     need::capability(svm_coarse) | mark::random_sequences, with<sequences, with_svm>},
    {"model_usm", "random graphs of commands on buffers and USM",
     need::capability(usm_device) | mark::random_sequences, with<sequences, with_usm>},
    {"model_command_buffers", "random graphs of commands and replays of command buffers",
     need_recording | mark::random_sequences, with<sequences, with_replays>},
    {"model_recorded_buffer_images", "random graphs with command buffers that work on buffer images",
     need_recording | need::images | mark::random_sequences,
     with<sequences, with_replays | with_buffer_images | also_on_buffer_images>},
    {"model_releases", "random graphs of commands on buffers that are released while in use",
     mark::random_sequences, with<sequences, with_releases>},
    {"model_released_buffer_images",
     "random graphs of commands on buffer images that are released while in use",
     need::images | need::v1_2 | mark::random_sequences,
     with<sequences, with_releases | with_buffer_images | also_on_buffer_images>},
    {"model_released_handles",
     "random graphs of commands whose queues, events and kernels are released while in use",
     mark::random_sequences, with<sequences, with_handle_releases>},
    {"model_released_contexts",
     "random graphs of commands whose context is released before they are complete",
     mark::costly | mark::random_sequences, with<sequences, with_context_release>},
    {"model_barriers", "random graphs of commands that wait for barriers and markers, also of other queues",
     need::v1_2 | mark::random_sequences, with<sequences, with_barriers>},
    {"model_user_events",
     "random graphs of commands that wait for user events, which callbacks and threads set",
     need::version(110) | mark::random_sequences, with<sequences, with_user_events>},
    {"model_semaphores", "random graphs of commands that wait for semaphores",
     need::capability(semaphores) | mark::random_sequences, with<sequences, with_semaphores>},
    {"model_callbacks", "random graphs of commands that are enqueued from the callbacks of events",
     need::version(110) | mark::random_sequences, with<sequences, with_callbacks>},
    {"model_early_unmaps",
     "random graphs of commands with unmaps that are enqueued before their maps have run",
     mark::random_sequences, with<sequences, with_early_unmaps>},
    {"model_everything", "random graphs of all commands on all memory that the device has",
     mark::random_sequences, with<sequences, with_everything>},
    {"model_devices_buffers", "random graphs of commands on buffers, over several devices",
     need::several | mark::variation | mark::random_sequences, with<sequences, 0>},
    {"model_devices_everything", "random graphs of all commands on all memory, over several devices",
     need::several | mark::variation | mark::random_sequences, with<sequences, with_everything>},
};

}  // namespace

extern constexpr Suite model_tests{rows, Rule::commands_match_model};

}  // namespace clmemtest
