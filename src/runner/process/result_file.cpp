#include "runner/process/result_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/system.hpp"
#include "runner/options/files.hpp"

namespace clmemtest {

void ResultFile::open(const char* path, bool to_resume) {
  path_ = path;
  fd_ = open_and_lock("--output", path, to_resume ? O_RDWR : O_WRONLY);
}

Span<const char> ResultFile::contents() const {
  Span<const u8> bytes;
  if (!map_file(fd_, bytes)) refuse("--resume: cannot read '%s': %s", path_, strerror(errno));
  return {reinterpret_cast<const char*>(bytes.begin()), bytes.size()};
}

void ResultFile::truncate(u64 size) {
  // A pipe or a terminal has no length.
  if (ftruncate(fd_, static_cast<off_t>(size)) != 0 && errno != EINVAL)
    refuse("--output: cannot write '%s': %s", path_, strerror(errno));
  lseek(fd_, static_cast<off_t>(size), SEEK_SET);
  size_ = size;
  sync_folder_of(path_);
}

void ResultFile::start_anew() {
  if (fd_ >= 0) truncate(0);
}

void ResultFile::go_on_after(Callback<void(VisitLine)> for_each_line) {
  const Span<const char> old = contents();
  size_t size = 0;
  bool is_unchanged = true;
  for_each_line([&](const OutputLine& line) {
    const Line text = line.with_prefix();
    is_unchanged = is_unchanged && size + text.size() <= old.size() &&
                   memcmp(&old[size], text.c_str(), text.size()) == 0;
    size += text.size();
  });
  if (!is_unchanged) replace(for_each_line);
  truncate(size);
}

void ResultFile::replace(Callback<void(VisitLine)> for_each_line) {
  // A symbolic link stays one.
  char path[PATH_MAX];
  struct stat old {};
  if (realpath(path_, path) == nullptr || fstat(fd_, &old) != 0)
    refuse("--resume: cannot replace '%s': %s", path_, strerror(errno));

  char draft_path[PATH_MAX + sizeof ".XXXXXX"];
  snprintf(draft_path, sizeof draft_path, "%s.XXXXXX", path);
  const int fd = mkostemp(draft_path, O_CLOEXEC);
  // The draft is locked before it gets the name, and the old descriptor stays open with its lock. So no other
  // run finds the file free, whichever of the two it has opened.
  bool ok = fd >= 0 && try_lock(fd);
  for_each_line([&](const OutputLine& line) {
    const Line text = line.with_prefix();
    ok = ok && write_all(fd, text.c_str(), text.size());
  });
  // A FAT file system has neither owners nor modes, so these may fail.
  if (ok) {
    [[maybe_unused]] const int ignored = fchown(fd, old.st_uid, old.st_gid);
    fchmod(fd, old.st_mode & 0777);
  }
  if (!ok || fsync(fd) != 0 || rename(draft_path, path) != 0) {
    const int error = errno;
    if (fd >= 0) unlink(draft_path);
    refuse("--resume: cannot replace '%s', which is left as it was: %s", path_, strerror(error));
  }
  sync_folder_of(path);
  fd_ = fd;
}

bool ResultFile::append(const OutputLine& line) {
  if (fd_ < 0 || is_finished_ || has_failed_) return true;
  const Line text = line.with_prefix();
  has_failed_ = !write_all(fd_, text.c_str(), text.size());
  if (has_failed_) return false;
  if (line.key == Key::run) run_line_offset_ = size_;
  if (line.key == Key::ok || line.key == Key::not_ok) run_line_offset_ = 0;
  size_ += text.size();
  has_failed_ = line.durable && fdatasync(fd_) != 0 && errno != EINVAL;
  return !has_failed_;
}

void ResultFile::mark_as_cut_off(bool has_failed) const {
  if (!has_failed_ || run_line_offset_ == 0 || lseek(fd_, static_cast<off_t>(run_line_offset_), SEEK_SET) < 0)
    return;
  // The three keys have the same length.
  write_all(fd_, prefix_of(has_failed ? Key::bad : Key::cut), strlen(prefix_of(Key::run)));
}

void ResultFile::finish() {
  if (fd_ >= 0) fdatasync(fd_);
  is_finished_ = true;
}

}  // namespace clmemtest
