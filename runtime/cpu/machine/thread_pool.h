#pragma once

#include <cstddef>
#include <memory>

namespace onnxplan::cpu {

// Workers that spin briefly after each job and then sleep. The calling thread is worker 0. They take no
// signals, and a forked child starts its own.
class ThreadPool {
 public:
  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  size_t size() const { return size_; }

  // Calls work(task, worker) for every task below `tasks`, and returns when all are done. Each worker starts
  // on its own contiguous share, which keeps its data in its cache from one layer to the next, and then helps
  // the others. `work` must not throw. A single task wakes nobody.
  template <class Work>
  void parallel_for(size_t tasks, const Work& work) {
    if (tasks > 1 && size_ > 1) {
      dispatch(tasks, &work, [](const void* erased, size_t task, size_t worker) {
        (*static_cast<const Work*>(erased))(task, worker);
      });
    } else {
      for (size_t task = 0; task < tasks; ++task) work(task, size_t{0});
    }
  }

  // Calls work(), and returns the FE_ flags of <cfenv> that it raised, on this thread or in its tasks.
  int exceptions_raised_by(const auto& work) {
    begin_watching();
    work();
    return end_watching();
  }

 private:
  void start_workers();
  void begin_watching();
  int end_watching();

  using Function = void (*)(const void* work, size_t task, size_t worker);
  void dispatch(size_t tasks, const void* work, Function function);

  struct Shared;
  size_t size_;
  std::unique_ptr<Shared> shared_;
  bool is_watching_ = false;
};

}  // namespace onnxplan::cpu
