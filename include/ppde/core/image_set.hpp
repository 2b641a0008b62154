#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ppde/core/array.hpp"

namespace ppde {

/// Images with one number of channels but any sizes, which need not all be in memory. Threads may share it.
class ImageSet {
 public:
  struct Entry {
    Index height, width;
    Index file;  ///< The images of one file are consecutive, and the files are numbered from 0.
  };

  ImageSet() = default;
  ImageSet(const ImageSet&) = delete;
  ImageSet& operator=(const ImageSet&) = delete;
  virtual ~ImageSet() = default;

  virtual Index size() const = 0;
  virtual Index channels() const = 0;
  virtual Entry entry(Index image) const = 0;
  /// As (channels, height, width).
  virtual std::shared_ptr<const float> pixels(Index image) const = 0;
  /// For messages.
  virtual std::string name(Index image) const { return text("image ", image); }
  /// Says which images will be asked for next, in order.
  virtual void expect(std::span<const Index> /*images*/) const {}
};

/// A shared ImageSet, or a view of an array that must outlive it.
class ImageSource : public std::shared_ptr<const ImageSet> {
 public:
  using shared_ptr::shared_ptr;
  ImageSource(const Images& images) : shared_ptr(std::make_shared<Array>(images)) {}
  ImageSource(Images&& temporary) = delete;

 private:
  class Array : public ImageSet {
   public:
    explicit Array(const Images& images) : images_(images) {}

    Index size() const override { return extent(images_, 0); }
    Index channels() const override { return extent(images_, 1); }
    Entry entry(Index /*image*/) const override { return {extent(images_, 2), extent(images_, 3), 0}; }
    std::shared_ptr<const float> pixels(Index image) const override {
      return {std::shared_ptr<const float>(), images_.data() + image * (std::ssize(images_) / size())};
    }

   private:
    const Images& images_;
  };
};

}  // namespace ppde
