// How any call can crash, hang, exit or print.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "driver.hpp"

namespace faulty {
namespace {

// LLVM has handlers that would let a raised signal pass.
void crash(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

void hang() {
  for (;;) pause();
}

// Ends in a hang, so that a program which does not stop it cannot take the machine down.
void eat_memory() {
  constexpr size_t step = 2 * MiB;
  for (clmemtest::u64 taken = 0; taken < 6 * GiB; taken += step) {
    static_cast<void>(
        mmap(nullptr, step, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
    usleep(9000);
  }
  hang();
}

void hang_with_child() {
  fork();
  hang();
}

void print_fake_tap() {
  printf(
      "not ok 99 fake\n1..7\nBail out! no\n<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=x "
      "RESULT=pass>\n\033[2J\xff\xfe\nok 1 no newline");
  fputs("not ok 98 on stderr", stderr);
}

void flood() {
  for (;;) puts(std::string(5000, 'x').c_str());
}

const std::map<std::string, void (*)()> misbehaviours = {
    {"crash", [] { crash(SIGSEGV); }},
    {"abort", abort},
    {"crash_on_thread", [] { std::thread([] { crash(SIGBUS); }).join(); }},
    {"killed", [] { raise(SIGKILL); }},
    {"stop", [] { raise(SIGSTOP); }},
    {"exit", [] { exit(0); }},
    {"hang", hang},
    {"hang_with_child", hang_with_child},
    {"eats_memory", eat_memory},
    {"repeats", [] { fputs("faulty driver: the same warning again\n", stderr); }},
    {"print_pid", [] { printf("pid %d\n", getpid()); }},
    {"slow", [] { usleep(30000); }},
    {"very_slow", [] { sleep(2); }},
    {"print", print_fake_tap},
    {"flood", flood},
};

}  // namespace

bool is_misbehaviour(const std::string& name) { return misbehaviours.count(name) != 0; }

void misbehave(const std::string& mistake) {
  if (is_misbehaviour(mistake)) misbehaviours.at(mistake)();
}

void wait_if_held(const std::string& call) {
  const std::string file = mistake_of("hold_" + call);
  if (file.empty() || access(file.c_str(), F_OK) != 0) return;
  fprintf(stderr, "holding %s\n", call.c_str());
  while (access(file.c_str(), F_OK) == 0) usleep(2000);
}

}  // namespace faulty
