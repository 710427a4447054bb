// A pool of threads for loops whose iterations are independent. In WebAssembly it always has one thread.
#pragma once

#include <cstddef>
#include <memory>

namespace lathe {

class ThreadPool {
 public:
  // `threads` includes the caller's. Zero asks for one for each processor.
  explicit ThreadPool(int threads = 1);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return size_; }

  // Calls `task(i)` for each i below `count`, and returns when all are done. Tasks neither throw nor use the pool.
  template <class Task>
  void for_each(std::ptrdiff_t count, const Task& task) {
    dispatch(count, &task, [](const void* erased, std::ptrdiff_t i) { (*static_cast<const Task*>(erased))(i); });
  }

  // Calls `task(begin, end)` on ranges that cover [0, count). `cost` is the rough number of floats that one
  // iteration touches: small loops stay on the calling thread.
  template <class Task>
  void for_ranges(std::ptrdiff_t count, std::ptrdiff_t cost, const Task& task) {
    const std::ptrdiff_t length = range_length(count, cost);
    for_each((count + length - 1) / length, [&](std::ptrdiff_t i) {
      const std::ptrdiff_t begin = i * length;
      task(begin, count - begin < length ? count : begin + length);
    });
  }

 private:
  using Call = void (*)(const void* task, std::ptrdiff_t i);
  class Crew;

  void dispatch(std::ptrdiff_t count, const void* task, Call call);
  std::ptrdiff_t range_length(std::ptrdiff_t count, std::ptrdiff_t cost) const;

  int size_ = 1;
  std::unique_ptr<Crew> crew_;  // Null with one thread.
};

}  // namespace lathe
