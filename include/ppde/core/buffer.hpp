#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <mutex>
#include <utility>

#include "ppde/core/backend.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace ppde {

/// A shared block of a backend's memory. Freed blocks wait in size classes, so a step that has run once
/// allocates nothing, and gets back the blocks most likely to be in cache.
template <DeviceMemory Memory>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes) : block_(take(size_class(bytes))) { expose(*block_, bytes); }
  Buffer(const Buffer& other) noexcept : block_(other.block_) {
    if (block_) block_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_) drop(block_);
  }

  template <class T>
  T* data() const {
    return static_cast<T*>(block_->data);
  }
  bool unique() const { return block_ && block_->owners.load(std::memory_order_acquire) == 1; }

  /// Hands the waiting blocks back to the system.
  static void trim() {
    const std::lock_guard lock(pool().mutex);
    for (Block*& waiting : pool().waiting)
      while (Block* block = waiting) {
        waiting = block->next;
        Memory::release(block->data, capacity(block->size_class));
        delete block;
      }
  }

 private:
  struct Block {
    void* data;
    std::size_t size_class;
    std::atomic<int> owners = 1;
    Block* next = nullptr;
  };
  struct Pool {
    std::mutex mutex;
    std::array<Block*, 256> waiting{};
  };

  // Never destroyed: a static tensor may outlive any static pool.
  static Pool& pool() {
    static Pool* const instance = new Pool;
    return *instance;
  }

  // Four classes to an octave waste at most a fifth of a block.
  static std::size_t capacity(std::size_t size_class) { return (5 + size_class % 4) << (size_class / 4); }
  static std::size_t size_class(std::size_t bytes) {
    const std::size_t last = std::max<std::size_t>(bytes, 256) - 1;
    const auto octave = static_cast<std::size_t>(std::bit_width(last)) - 3;
    return 4 * octave + (last >> octave) - 4;
  }

  /// Tells AddressSanitizer how much of a block is in use, since it cannot see into the pool.
  static void expose([[maybe_unused]] const Block& block, [[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    if constexpr (Memory::on_host) {
      __asan_poison_memory_region(block.data, capacity(block.size_class));
      __asan_unpoison_memory_region(block.data, bytes);
    }
#endif
  }

  [[gnu::noinline]] static Block* take(std::size_t size_class) {
    {
      const std::lock_guard lock(pool().mutex);
      if (Block* block = pool().waiting[size_class]) {
        pool().waiting[size_class] = block->next;
        block->owners.store(1, std::memory_order_relaxed);
        return block;
      }
    }
    return new Block{Memory::allocate(capacity(size_class)), size_class};
  }

  [[gnu::noinline]] static void drop(Block* block) noexcept {
    if (block->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    expose(*block, 0);
    const std::lock_guard lock(pool().mutex);
    block->next = std::exchange(pool().waiting[block->size_class], block);
  }

  Block* block_ = nullptr;
};

}  // namespace ppde
