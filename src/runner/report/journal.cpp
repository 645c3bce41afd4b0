#include "runner/report/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/files.hpp"

namespace clmemtest {
namespace {

class Reader {
 public:
  Reader(const char* path, const Plan& plan, const Line& options_header)
      : path_(path), plan_(plan), options_(options_header) {}

  Earlier earlier;

  void read_line(const char* line) {
    ++number_;
    if (const char* comment = after_prefix(line, "# ")) {
      read_comment(comment);
    } else if (after_prefix(line, "ok ") != nullptr || after_prefix(line, "not ok ") != nullptr) {
      read_result(line);
    } else if (number_ > 2 && (earlier.began || after_prefix(line, "Bail out!") == nullptr)) {
      damaged();
    }
  }

 private:
  [[noreturn]] void damaged() const {
    refuse("--resume: line %u of '%s' is not what this run would have written", number_, path_);
  }

  static bool is_any(const char* comment, std::initializer_list<const char*> starts) {
    bool found = false;
    for (const char* start : starts) found = found || after_prefix(comment, start) != nullptr;
    return found;
  }

  // A finding says whether it is known. Without one, only a line for the whole test can cover a message.
  void read_failure(const char* comment) {
    const Planned& test = plan_[earlier.totals.results];
    const char* message = after_prefix(comment, "fail: ");
    const Expected ending = message != nullptr               ? Expected::fail
                            : is_any(comment, {"crash: "})   ? Expected::crash
                            : is_any(comment, {"timeout: "}) ? Expected::timeout
                                                             : Expected::pass;
    if (ending != Expected::pass && (!covers(test.expected, ending) || case_lines_of(test.row->name) != 0))
      message_is_new_ = true;
    if (is_any(comment, {"cause: "})) cause_is_known_ = strstr(comment, " known") != nullptr;
    if (is_any(comment, {"finding: "})) {
      found_new_ = found_new_ || !cause_is_known_;
      message_is_new_ = false;
    }
    if (is_any(comment, {"resumed: "})) found_new_ = earlier.failed;
    if (is_any(comment, {"run: ", "cut: "})) cut_while_sound_ = *comment == 'c';
    found_new_ = found_new_ || is_any(comment, {"bad: "}) || (message != nullptr && never_known(message));
    message_is_new_ = message_is_new_ && !cut_while_sound_;
    earlier.failed = found_new_ || message_is_new_;
  }

  void read_comment(const char* comment) {
    u64 format = 0;
    if (const char* rest = after_prefix(comment, "format: ");
        rest != nullptr && (!parse_count(rest, format) || format > result_format)) {
      refuse("--resume: '%s' has format %s, from a later clmemtest", path_, rest);
    }
    if (after_prefix(comment, "options:") != nullptr) {
      if (strcmp(comment, options_.c_str()) != 0)
        refuse("--resume: '%s' is from other options or tests: it has '%s', and this run has '%s'", path_,
               comment, options_.c_str());
      same_options_ = true;
    }
    if (const char* rest = after_prefix(comment, "seed: "))
      earlier.has_seed = parse_count(rest, earlier.seed);
    if (const char* rest = after_prefix(comment, "why: "))
      known_ = after_prefix(rest, known_failure) != nullptr;
    if (is_any(comment, {"run: ", "cut: ", "bad: "})) {
      if (!same_options_ || earlier.totals.results == plan_.size()) damaged();
      earlier.began = true;
      earlier.running = *comment == 'r';
    }
    if (earlier.began && earlier.totals.results < plan_.size()) read_failure(comment);
    if (after_prefix(comment, "interrupted: ") != nullptr) earlier.running = false;
    if (after_prefix(comment, "end: ") != nullptr) {
      if (earlier.totals.results != plan_.size() ||
          strstr(comment, Word("checksum=%08x", earlier.totals.checksum).c_str()) == nullptr)
        damaged();
      earlier.ended = true;
    }
    if (!earlier.began) add_to_identity(earlier.identity, comment);
  }

  void read_result(const char* line) {
    if (!same_options_ || earlier.totals.results == plan_.size()) damaged();
    const char* name = plan_[earlier.totals.results].row->name;
    const bool failed = *line == 'n';
    const char* rest = after_prefix(
        line, Phrase("%sok %u %s", failed ? "not " : "", earlier.totals.results + 1, name).c_str());
    const char* reason = rest != nullptr && !failed ? after_prefix(rest, " # SKIP") : nullptr;
    if (rest == nullptr || (*rest != '\0' && reason == nullptr)) damaged();
    const bool known =
        reason != nullptr && (*reason == '\0' ? known_ : after_prefix(reason + 1, known_failure) != nullptr);
    earlier.totals.add(name, failed              ? Mark::fail
                             : known             ? Mark::known
                             : reason != nullptr ? Mark::skip
                                                 : Mark::pass);
    earlier.began = true;
    earlier.running = earlier.failed = found_new_ = message_is_new_ = cut_while_sound_ = false;
  }

  const char* path_;
  const Plan& plan_;
  const Line& options_;
  u32 number_ = 0;
  bool same_options_ = false;
  bool known_ = false;
  bool cause_is_known_ = false;
  bool found_new_ = false;
  bool message_is_new_ = false;
  bool cut_while_sound_ = false;
};

void sync_folder_of(const char* path) {
  const char* slash = strrchr(path, '/');
  const int fd = ::open(slash != nullptr ? Line("%.*s/", static_cast<int>(slash - path), path).c_str() : ".",
                        O_RDONLY | O_CLOEXEC);
  if (fd < 0) return;
  fsync(fd);
  ::close(fd);
}

}  // namespace

void add_to_identity(u32& identity, const char* header) {
  for (const char* key : {"platform: ", "device: ", "driver: "}) {
    if (after_prefix(header, key) != nullptr) identity = crc32(header, strlen(header), identity);
  }
}

void Journal::open(const Options& options) {
  path_ = options.output;
  if (path_ != nullptr) fd_ = claim_file("--output", path_, options.resume ? O_RDWR : O_WRONLY);
}

Earlier Journal::read(const Options& options, Plan& plan) const {
  Span<const u8> file;
  if (!map_file(fd_, file)) refuse("--resume: cannot read '%s': %s", path_, strerror(errno));
  if (file.size() == 0) return {};
  // After a power cut, what was not yet synced may read as zeros.
  const char* text = reinterpret_cast<const char*>(file.begin());
  const size_t size = strnlen(text, file.size());
  const Word start("TAP version 13\n1..");
  bool only_zeros = true;
  for (const u8 byte : Span(file.begin(), size == 0 ? file.size() : 0)) only_zeros = only_zeros && byte == 0;
  if (strncmp(text, start.c_str(), min(size, start.size())) != 0 || !only_zeros)
    refuse("--resume: '%s' is not a result file of clmemtest", path_);

  Line header = options_header(options, plan);
  const Word version("\n# clmemtest: 0.1.0\n# format: 1\n");
  if (memmem(text, size, version.c_str(), version.size()) != nullptr) {
    plan = make_plan_of_0_1(options);
    header = options_header(options, plan);
  }
  Reader reader(path_, plan, header);
  size_t whole = 0;
  size_t before_summary = 0;
  while (const auto* end = static_cast<const char*>(memchr(text + whole, '\n', size - whole))) {
    reader.read_line(
        Line("%.*s", static_cast<int>(min(end - text - whole, sizeof(Line))), text + whole).c_str());
    if (before_summary == 0 && after_prefix(text + whole, "# summary: ") != nullptr) before_summary = whole;
    whole = end + 1 - text;
  }
  // A summary that was cut off is written anew.
  if (before_summary != 0 && !reader.earlier.ended) whole = before_summary;
  reader.earlier.text = {file.begin(), whole};
  return reader.earlier;
}

void Journal::keep(u64 size) {
  if (fd_ < 0) return;
  // A pipe or a terminal has no length.
  if (ftruncate(fd_, static_cast<off_t>(size)) != 0 && errno != EINVAL)
    refuse("--output: cannot write '%s': %s", path_, strerror(errno));
  lseek(fd_, static_cast<off_t>(size), SEEK_SET);
  size_ = size;
  sync_folder_of(path_);
}

bool Journal::append(const Line& line, bool durable) {
  if (fd_ < 0 || broken_) return true;
  broken_ = !write_all(fd_, line.c_str(), line.size());
  if (broken_) return false;
  if (after_prefix(line.c_str(), "# run: ") != nullptr) announcement_ = size_;
  if (*line.c_str() != '#') announcement_ = 0;
  size_ += line.size();
  broken_ = durable && fdatasync(fd_) != 0 && errno != EINVAL;
  return !broken_;
}

// On a full disk no line can be added.
void Journal::mark_cut_off(bool failed) const {
  if (!broken_ || announcement_ == 0 || lseek(fd_, static_cast<off_t>(announcement_), SEEK_SET) < 0) return;
  write_all(fd_, failed ? "# bad" : "# cut", strlen("# run"));
}

void Journal::close() {
  if (fd_ < 0) return;
  fdatasync(fd_);
  ::close(fd_);
  fd_ = -1;
}

}  // namespace clmemtest
