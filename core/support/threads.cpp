#include "support/threads.h"

#include <algorithm>
#include <cstdint>

#ifndef __EMSCRIPTEN__
#include <atomic>
#include <thread>
#include <vector>

#include "hwy/cache_control.h"
#endif

namespace lathe {

#ifdef __EMSCRIPTEN__

class ThreadPool::Crew {
 public:
  static int size_for(int /*threads*/) { return 1; }
  explicit Crew(int /*threads*/) {}
  void run(std::ptrdiff_t /*count*/, const void* /*task*/, Call /*call*/) {}
};

#else

// Each thread owns a share of the iterations, so that consecutive loops find their data in the same cache, and then
// takes what is left of the others' shares, so that a thread that the system has put aside holds nobody up.
class ThreadPool::Crew {
 public:
  static int size_for(int threads) {
    constexpr int kMostThreads = 256;
    return std::clamp(threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()), 1, kMostThreads);
  }

  explicit Crew(int threads) : shares_(threads) {
    for (size_t self = 1; self < shares_.size(); ++self) threads_.emplace_back([this, self] { serve(self); });
  }

  ~Crew() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  void run(std::ptrdiff_t count, const void* task, Call call) {
    task_ = task;
    call_ = call;
    count_ = count;
    unfinished_ = count;
    for (size_t i = 0; i < shares_.size(); ++i) shares_[i].left = boundary(i + 1) - boundary(i);
    announce();
    work(0);
    for (int spins = 0; unfinished_ != 0; spins = std::min(spins + 1, kSpins)) {
      spins < kSpins ? hwy::Pause() : std::this_thread::yield();
    }
  }

 private:
  // Loops follow each other within microseconds, far less than it takes to wake a sleeping thread.
  static constexpr int kSpins = 20000;

  struct alignas(64) Share {
    std::atomic<std::ptrdiff_t> left = 0;
  };

  std::ptrdiff_t boundary(size_t share) const {
    return static_cast<std::ptrdiff_t>(static_cast<size_t>(count_) * share / shares_.size());
  }

  void announce() {
    ++round_;
    round_.notify_all();
  }

  // A claim that succeeds keeps the loop unfinished, so the loop's description may be read only after it.
  void work(size_t self) {
    for (size_t step = 0; step < shares_.size(); ++step) {
      const size_t share = (self + step) % shares_.size();
      std::atomic<std::ptrdiff_t>& counter = shares_[share].left;
      for (std::ptrdiff_t left = counter; left > 0;) {
        if (!counter.compare_exchange_weak(left, left - 1)) continue;
        call_(task_, boundary(share + 1) - left);
        --unfinished_;
        left = counter;
      }
    }
  }

  void serve(size_t self) {
    for (uint32_t seen = 0; !stopping_; work(self)) {
      for (int spins = 0; spins < kSpins && round_ == seen; ++spins) hwy::Pause();
      round_.wait(seen);
      seen = round_;
    }
  }

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  const void* task_ = nullptr;
  Call call_ = nullptr;
  std::ptrdiff_t count_ = 0;
  std::atomic<std::ptrdiff_t> unfinished_ = 0;
  std::atomic<uint32_t> round_ = 0;
  std::atomic<bool> stopping_ = false;
};

#endif

ThreadPool::ThreadPool(int threads) : size_(Crew::size_for(threads)) {
  if (size_ > 1) crew_ = std::make_unique<Crew>(size_);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::dispatch(std::ptrdiff_t count, const void* task, Call call) {
  if (crew_ && count > 1) {
    crew_->run(count, task, call);
  } else {
    for (std::ptrdiff_t i = 0; i < count; ++i) call(task, i);
  }
}

std::ptrdiff_t ThreadPool::range_length(std::ptrdiff_t count, std::ptrdiff_t cost) const {
  constexpr std::ptrdiff_t kLeastCost = 8192;
  constexpr std::ptrdiff_t kRangesForEachThread = 4;
  const std::ptrdiff_t ranges = crew_ ? size_ * kRangesForEachThread : 1;
  return std::max((count + ranges - 1) / ranges, (kLeastCost / std::max<std::ptrdiff_t>(cost, 1)) + 1);
}

}  // namespace lathe
