#include "runner/report/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"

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
    } else if (number_ > 2 && (earlier.began() || after_prefix(line, "Bail out!") == nullptr)) {
      damaged();
    }
  }

 private:
  [[noreturn]] void damaged() const {
    refuse("--resume: line %u of '%s' is not what this run would have written", number_, path_);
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
    if (after_prefix(comment, "run: ") != nullptr) {
      if (!same_options_ || earlier.totals.results == plan_.size()) damaged();
      earlier.running = true;
    }
    if (after_prefix(comment, "interrupted: ") != nullptr) earlier.running = false;
    if (after_prefix(comment, "end: ") != nullptr) {
      if (earlier.totals.results != plan_.size() ||
          strstr(comment, Word("checksum=%08x", earlier.totals.checksum).c_str()) == nullptr)
        damaged();
      earlier.ended = true;
    }
    if (!earlier.began()) add_to_identity(earlier.identity, comment);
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
    earlier.running = false;
  }

  const char* path_;
  const Plan& plan_;
  const Line& options_;
  u32 number_ = 0;
  bool same_options_ = false;
  bool known_ = false;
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

Earlier read_journal(const char* path, const Plan& plan, const Line& options_header) {
  Span<const u8> file;
  if (!map_file(path, file) && errno != ENOENT)
    refuse("--resume: cannot read '%s': %s", path, strerror(errno));
  if (file.size() == 0) return {};
  // After a power cut, what was not yet synced may read as zeros.
  const char* text = reinterpret_cast<const char*>(file.begin());
  const size_t size = strnlen(text, file.size());
  const Word start("TAP version 13\n1..");
  bool only_zeros = true;
  for (const u8 byte : Span(file.begin(), size == 0 ? file.size() : 0)) only_zeros = only_zeros && byte == 0;
  if (strncmp(text, start.c_str(), min(size, start.size())) != 0 || !only_zeros)
    refuse("--resume: '%s' is not a result file of clmemtest", path);

  Reader reader(path, plan, options_header);
  size_t whole = 0;
  while (const auto* end = static_cast<const char*>(memchr(text + whole, '\n', size - whole))) {
    reader.read_line(
        Line("%.*s", static_cast<int>(min(end - text - whole, sizeof(Line))), text + whole).c_str());
    whole = end + 1 - text;
  }
  reader.earlier.text = {file.begin(), whole};
  return reader.earlier;
}

void Journal::open(const char* path, u64 kept) {
  fd_ = ::open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (kept == 0 ? O_TRUNC : 0), 0666);
  if (fd_ < 0 || (kept != 0 && ftruncate(fd_, static_cast<off_t>(kept)) != 0))
    refuse("--output: cannot write '%s': %s", path, strerror(errno));
  sync_folder_of(path);
}

bool Journal::append(const Line& line) const { return fd_ < 0 || write_all(fd_, line.c_str(), line.size()); }

// A pipe or a terminal has nothing to sync.
bool Journal::sync() const { return fd_ < 0 || fdatasync(fd_) == 0 || errno == EINVAL; }

void Journal::close() {
  sync();
  if (fd_ >= 0) ::close(fd_);
  fd_ = -1;
}

}  // namespace clmemtest
