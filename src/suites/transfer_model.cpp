// The random episodes of model.cpp, with buffers alone and one command after another.
#include "suites/common/episode.hpp"

namespace clmemtest {
namespace {

void random_operations(Test& test) {
  for (size_t number = 0; number < 16; ++number) {
    run_case(test, {"episode_%zu", number},
             [](const Case& c) { play_episode(c, Style::serial, with_sub_buffers, 250); });
  }
}

constexpr Row rows[] = {
    {"transfer_model", "4000 random operations over buffers, queues and devices, against a model",
     need::devices(Group::any), random_operations},
};

}  // namespace

extern constexpr Suite transfer_model_tests{rows, Rule::transfer_moves_bytes};

}  // namespace clmemtest
