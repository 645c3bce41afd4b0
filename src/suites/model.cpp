// Random episodes. Each test adds one ingredient to plain buffers, so that a fault in another leaves it
// alone.
#include "suites/common/episode.hpp"

namespace clmemtest {
namespace {

constexpr size_t steps = 160;

// Those with no wait come first: where a wait returns too soon, what is left running may spoil the next case.
constexpr struct NamedStyle {
  const char* name;
  Style style;
} styles[] = {
    {"graph", Style::graph}, {"gated", Style::gated}, {"mixed", Style::mixed}, {"serial", Style::serial}};

void episodes(Test& test, unsigned ingredients) {
  const bool about_releases = (ingredients & (with_releases | with_replays)) == with_releases;
  for (const NamedStyle& named : styles) {
    if (named.style == Style::gated && about_releases) continue;
    for (size_t number = 0; number < (test.settings.full ? 16 : 2); ++number) {
      run_case(test, {"%s_%zu", named.name, number},
               [&](const Case& c) { play_episode(c, named.style, ingredients, steps); });
    }
  }
}

constexpr Row rows[] = {
    {"model_buffers", "random graphs of commands on buffers, over several queues", need::nothing,
     with<episodes, 0>},
    {"model_sub_buffers", "random graphs of commands on buffers and overlapping sub-buffers", need::nothing,
     with<episodes, with_sub_buffers>},
    {"model_images", "random graphs of commands on buffers and images", need::images,
     with<episodes, with_images>},
    {"model_buffer_images", "random graphs of commands on buffers and images of them",
     need::images | need::v1_2, with<episodes, with_buffer_images>},
    {"model_svm", "random graphs of commands on buffers and SVM", need::capability(svm_coarse),
     with<episodes, with_svm>},
    {"model_usm", "random graphs of commands on buffers and USM", need::capability(usm_device),
     with<episodes, with_usm>},
    {"model_command_buffers", "random graphs of commands and replays of command buffers",
     need::capability(command_buffers | command_buffer_version_known), with<episodes, with_replays>},
    {"model_recorded_buffer_images", "random graphs with command buffers that work on images of buffers",
     need::capability(command_buffers | command_buffer_version_known | images),
     with<episodes, with_replays | with_buffer_images | on_buffer_images>},
    {"model_releases", "random graphs of commands on buffers that are released under them", need::nothing,
     with<episodes, with_releases>},
    {"model_released_buffer_images",
     "random graphs of commands on images of buffers that are released under them", need::images | need::v1_2,
     with<episodes, with_releases | with_buffer_images | on_buffer_images>},
    {"model_everything", "random graphs of all commands on all memory that the device has", need::nothing,
     with<episodes, with_everything>},
    {"model_devices_buffers", "random graphs of commands on buffers, over several devices", need::several,
     with<episodes, 0>},
    {"model_devices_everything", "random graphs of all commands on all memory, over several devices",
     need::several, with<episodes, with_everything>},
};

}  // namespace

extern constexpr Suite model_tests{rows, Rule::commands_match_model};

}  // namespace clmemtest
