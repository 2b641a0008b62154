#pragma once

#include <algorithm>
#include <vector>

#include "ppde/nn/blocks.hpp"
#include "ppde/nn/signature.hpp"

namespace ppde::nn {

/// A ResNet that ends in a global average. Widths double at each level, up to eight times the first.
template <Backend B, class Block>
class ResNet {
 public:
  static std::string design() { return "resnet"; }

  ResNet(const Scope<B>& scope, const Planes& in, Index features, const Size& size)
      : stem_(scope / "stem", in.channel_count() * size.fold * size.fold, size.width,
              {.kernel = size.fold > 1 ? 1 : 5}),
        out_(scope / "out", width(size, size.depth - 1), features),
        size_(size) {
    for (Index i = 0, channels = size.width; i < size.depth * size.blocks; ++i) {
      const Index next = width(size, i / size.blocks);
      blocks_.emplace_back(scope / "block" / i, std::exchange(channels, next), next);
    }
  }

  Var<B> operator()(const Var<B>& images) const {
    const Index fold = size_.fold;
    const Var<B> padded =
        window(images, 0, 0, round_up(images.extent(1), fold), round_up(images.extent(2), fold));
    Var<B> x = map(fn::Relu{}, stem_(fold_cells(padded, fold)));
    for (Index i = 0; const Block& block : blocks_) {
      const bool new_level = i > 0 && i % size_.blocks == 0;
      x = block(new_level && std::min(x.extent(1), x.extent(2)) >= 2 ? average_pool(x) : x);
      ++i;
    }
    return out_(dropout(global_average(x), size_.dropout));
  }

 private:
  static Index width(const Size& size, Index level) { return size.width << std::min<Index>(level, 3); }

  Conv<B> stem_;
  std::vector<Block> blocks_;
  Linear<B> out_;
  Size size_;
};

/// The feature extractor of the paper's cEBM-S, at `resnet_s_size`.
template <Backend B>
using ResNetS = ResNet<B, ResidualBlock<B, fn::Relu, 4>>;
inline const Size resnet_s_size{.width = 32, .depth = 4, .blocks = 2, .design = "resnet"};

}  // namespace ppde::nn
