#pragma once

#include <condition_variable>
#include <cstring>
#include <list>
#include <thread>
#include <unordered_map>

#include "ppde/core/buffer.hpp"
#include "ppde/io/pairs.hpp"

namespace ppde::io {

inline constexpr Index default_cache_bytes = Index{256} << 20;

namespace detail {

struct ImageMemory {
  static constexpr bool on_host = true;
  static void* allocate(std::size_t bytes) { return ::operator new(bytes); }
  static void release(void* data, std::size_t /*bytes*/) { ::operator delete(data); }
  static void upload(void* target, const void* source, std::size_t bytes) {
    std::memcpy(target, source, bytes);
  }
  static void download(void* target, const void* source, std::size_t bytes) { upload(target, source, bytes); }
};

}  // namespace detail

/// Images that stay on the disk. It keeps those used last, and a thread decodes ahead those that come next.
class StreamedImages : public ImageSet {
 public:
  explicit StreamedImages(std::vector<Path> files, const ChannelChoice& choice = {},
                          Index cache_bytes = default_cache_bytes)
      : catalog_(std::move(files), choice), room_(cache_bytes) {
    // A gzipped IDX file can only be read from its start.
    if (std::ranges::count(catalog_.headers(), "IDX", &Header::format) > 0)
      room_ = max_stack_values * Index{sizeof(float)};
  }
  ~StreamedImages() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    wake_.notify_one();
    if (reader_.joinable()) reader_.join();
    recent_.clear();
    Block::trim();
  }

  Index size() const override { return catalog_.size(); }
  Index channels() const override { return catalog_.channels(); }
  Entry entry(Index image) const override { return catalog_.entry(image); }
  std::string name(Index image) const override { return catalog_.name(image); }

  std::shared_ptr<const float> pixels(Index image) const override {
    if (auto kept = find(image)) return kept;
    // Whoever waits here for the same image finds it kept afterwards.
    const std::lock_guard decoding(decoding_);
    if (auto kept = find(image)) return kept;
    const auto fresh = std::make_shared<Block>(static_cast<std::size_t>(bytes(image)));
    catalog_.read(image, fresh->data<float>());
    const std::lock_guard lock(mutex_);
    recent_.push_front({image, {fresh, fresh->data<float>()}});
    kept_[image] = recent_.begin(), used_ += bytes(image);
    for (; used_ > room_ && recent_.size() > fewest_kept; recent_.pop_back())
      used_ -= bytes(recent_.back().image), kept_.erase(recent_.back().image);
    return recent_.front().pixels;
  }

  void expect(std::span<const Index> images) const override {
    const std::lock_guard lock(mutex_);
    if (std::ssize(kept_) == size()) return;
    wanted_.clear();
    // Reading further ahead would push out what is still in use.
    Index ahead = 0;
    for (const Index image : images) {
      if (ahead > room_ / 4) break;
      if (kept_.contains(image) || std::ranges::find(wanted_, image) != wanted_.end()) continue;
      wanted_.push_back(image), ahead += bytes(image);
    }
    std::ranges::reverse(wanted_);
    if (!reader_.joinable()) reader_ = std::thread([this] { read_ahead(); });
    wake_.notify_one();
  }

 private:
  // Pooled, because malloc would keep a cache's worth of memory for each thread that decodes.
  using Block = Buffer<detail::ImageMemory>;

  struct Kept {
    Index image;
    std::shared_ptr<const float> pixels;
  };
  static constexpr std::size_t fewest_kept = 8;

  Index bytes(Index image) const {
    const Entry size = entry(image);
    return channels() * size.height * size.width * Index{sizeof(float)};
  }

  std::shared_ptr<const float> find(Index image) const {
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(image);
    if (found == kept_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, found->second);
    return found->second->pixels;
  }

  void read_ahead() const {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, [&] { return closing_ || !wanted_.empty(); }), !closing_) {
      const Index image = wanted_.back();
      wanted_.pop_back();
      lock.unlock();
      try {
        pixels(image);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the step that needs it meets the
                                         // same error
      }
      lock.lock();
    }
  }

  Catalog catalog_;
  Index room_;
  mutable std::mutex mutex_, decoding_;
  mutable std::list<Kept> recent_;
  mutable std::unordered_map<Index, std::list<Kept>::iterator> kept_;
  mutable Index used_ = 0;
  mutable std::vector<Index> wanted_;
  mutable std::condition_variable wake_;
  mutable std::thread reader_;
  bool closing_ = false;
};

/// Takes what `read_images` takes, in any sizes and amounts.
inline ImageSource open_images(const Path& file_or_folder, Split split = Split::train,
                               const ChannelChoice& choice = {}) {
  return std::make_shared<StreamedImages>(list_files(file_or_folder, split), choice);
}

/// The same for `other`, in the order that pairs it with `open_images(first)`.
inline ImageSource open_partners(const Path& first, const Path& other, Split split = Split::train,
                                 const ChannelChoice& choice = {}) {
  return std::make_shared<StreamedImages>(partner_files(first, other, split), choice);
}

}  // namespace ppde::io
