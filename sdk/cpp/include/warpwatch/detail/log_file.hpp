// A run's files: appends to the log and watches for the cancel file. Both can hang on NFS, so
// callers only ever queue, and the run's own threads do the work.
#pragma once

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "harmless.hpp"
#include "json_line.hpp"

WARPWATCH_DETAIL_BEGIN

class LogFile {
 public:
  LogFile(std::string dir, const std::string& id) : dir_(std::move(dir)), stem_(dir_ + '/' + id) {}

  /// Drops the line if the disk is too far behind.
  void append(const JsonLine& line) {
    const std::string text = line.json() + '\n';
    const std::lock_guard<std::mutex> lock(mutex_);
    if (closing_ || queued_.size() > kMaxQueuedBytes) return;
    queued_ += text;
  }

  void close_with(const JsonLine& last_line) {
    const std::lock_guard<std::mutex> lock(mutex_);
    queued_ += last_line.json() + '\n';
    closing_ = true;
  }

  /// Writes what is queued, and returns whether a cancel has been asked for. It does nothing while
  /// another thread is at it.
  bool work() {
    const std::unique_lock<std::mutex> working(working_, std::try_to_lock);
    if (!working || closed_) return false;
    if (unwritten_.empty() || Clock::now() - flushed_at_ > kSlowRetry) flush(false);
    return look_for_cancel();
  }

  /// After `close_with`.
  void finish() {
    const std::lock_guard<std::mutex> working(working_);
    flush(true);
    for (const int file : {file_, sign_of_life_}) {
      if (file >= 0) system::close_file(file);
    }
    disk_hangs() = false;
    const std::lock_guard<std::mutex> lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  /// Once a wait has run out, later ones are skipped until some log closes: a program with many
  /// short runs must not pay for a dead disk each time.
  void wait_until_closed() {
    std::unique_lock<std::mutex> lock(mutex_);
    if (disk_hangs() || changed_.wait_for(lock, kCloseWait, [this] { return closed_; })) return;
    disk_hangs() = true;
    lock.unlock();
    warn("the disk does not answer");
  }

 private:
  static constexpr std::size_t kMaxQueuedBytes = 1 << 20;
  static constexpr Seconds kCloseWait{2};
  static constexpr Seconds kSlowRetry{1};

  static std::atomic<bool>& disk_hangs() {
    static std::atomic<bool> hangs{false};
    return hangs;
  }

  // What a full disk refuses is kept, so that the log goes on whole once there is room.
  void flush(bool last) {
    flushed_at_ = Clock::now();
    if (unwritten_.empty() || last) {
      const std::lock_guard<std::mutex> lock(mutex_);
      unwritten_ += std::exchange(queued_, {});
    }
    if (file_ < 0) {
      system::make_private_dirs(dir_);
      file_ = system::create_log(stem_ + ".jsonl");
      if (file_ >= 0) sign_of_life_ = system::hold_sign_of_life(stem_ + ".alive");
    }
    while (!unwritten_.empty()) {
      const long written = file_ < 0 ? -1 : system::write_some(file_, unwritten_);
      if (written <= 0) return warn(std::generic_category().message(errno));
      unwritten_.erase(0, static_cast<std::size_t>(written));
    }
  }

  // Where a look-up is a round trip to a file server, look more rarely: 0.5% of the time at most.
  bool look_for_cancel() {
    const auto now = Clock::now();
    if (now - cancel_checked_at_ < std::min(cancel_check_cost_ * 200, kSlowRetry)) return false;
    if (now - dir_reopened_at_ > kSlowRetry) {
      system::forget_missing_names(dir_);
      dir_reopened_at_ = now;
    }
    cancel_checked_at_ = Clock::now();
    const bool found = system::exists(stem_ + ".cancel");
    // The estimate rises slowly, so that one pre-empted check does not delay a cancel.
    cancel_check_cost_ = std::min(Seconds(Clock::now() - cancel_checked_at_),
                                  cancel_check_cost_ * 1.1 + Seconds(1e-6));
    return found;
  }

  void warn(const std::string& cause) const {
    warn_once(Trouble::log, "cannot write " + stem_ + ".jsonl: " + cause +
                                ". The job goes on. Set WARPWATCH_DIR to a folder that works.");
  }

  const std::string dir_;
  const std::string stem_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string queued_;
  bool closing_ = false;
  bool closed_ = false;

  std::mutex working_;  // guards the rest
  int file_ = -1, sign_of_life_ = -1;
  std::string unwritten_;
  Clock::time_point flushed_at_, cancel_checked_at_, dir_reopened_at_;
  Seconds cancel_check_cost_{0};
};

WARPWATCH_DETAIL_END
