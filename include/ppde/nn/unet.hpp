#pragma once

#include <algorithm>
#include <vector>

#include "ppde/nn/blocks.hpp"
#include "ppde/nn/signature.hpp"

namespace ppde::nn {

/// A U-Net for images of any size, which it pads to a whole number of its coarsest cells. A `Design` makes
/// each level's `block`, and says how many channels leave each level on the way `down`
/// and on the way `up`; level `depth` is the bottleneck.
template <Backend B, class Design>
class UNet {
  using Block = typename Design::Block;

 public:
  static std::string design() { return Design::name; }

  UNet(const Scope<B>& scope, const Planes& in, const Planes& out, const Size& size)
      : stem_(scope / "stem", in.channel_count() * size.fold * size.fold, size.width),
        middle_(Design::block(scope / "middle" / 0, Design::down(size, size.depth - 1),
                              Design::down(size, size.depth), size, size.depth),
                Design::block(scope / "middle" / 1, Design::down(size, size.depth),
                              Design::up(size, size.depth), size, size.depth + 1)),
        head_(scope / "head", Design::up(size, 0), out.channel_count() * size.fold * size.fold,
              {.kernel = 1, .gain = Design::head_gain}),
        fold_(size.fold),
        dropout_(size.dropout) {
    for (Index level = 0; level < size.depth; ++level) {
      const Index width = Design::down(size, level);
      down_.push_back(Design::block(scope / "down" / level,
                                    level == 0 ? size.width : Design::down(size, level - 1), width, size,
                                    level));
      up_.push_back(Design::block(scope / "up" / level, Design::up(size, level + 1) + width,
                                  Design::up(size, level), size, level));
    }
  }

  Var<B> operator()(const Var<B>& x) const {
    const Index cell = fold_ << down_.size(), height = x.extent(1), breadth = x.extent(2);
    const Index full_height = round_up(height, cell), full_breadth = round_up(breadth, cell);
    const Index top = (full_height - height) / 2, left = (full_breadth - breadth) / 2;
    const Var<B> cells = fold_cells(window(x, -top, -left, full_height, full_breadth), fold_);
    return window(unfold_cells(head_(descend(stem_(cells), 0)), fold_), top, left, height, breadth);
  }

 private:
  Var<B> descend(const Var<B>& x, std::size_t level) const {
    if (level == down_.size()) return dropout(middle_(x), dropout_);
    const Var<B> skip = down_[level](x);
    return up_[level](upsample(descend(max_pool(skip), level + 1), 2, skip));
  }

  Conv<B> stem_;
  std::vector<Block> down_, up_;
  Sequence<Block, Block> middle_;
  Conv<B> head_;
  Index fold_;
  double dropout_;
};

/// One convolution a level. Widths double at each, up to eight times the first.
template <Backend B>
struct PlainDesign {
  static constexpr const char* name = "plain";
  static constexpr double head_gain = 1;
  using Block = ConvUnit<B, fn::LeakyRelu, 8>;

  static Block block(const Scope<B>& scope, Index in, Index out, const Size& /*size*/, Index /*level*/) {
    return {scope, in, out};
  }
  static Index down(const Size& size, Index level) { return size.width << std::min<Index>(level, 3); }
  static Index up(const Size& size, Index level) { return down(size, std::max<Index>(level, 1)); }
};

/// One residual block a level, which narrows before it is enlarged.
template <Backend B>
struct LeanDesign {
  static constexpr const char* name = "lean";
  static constexpr double head_gain = 0.1;
  using Block = ResidualBlock<B, fn::LeakyRelu, 8>;

  static Block block(const Scope<B>& scope, Index in, Index out, const Size& /*size*/, Index /*level*/) {
    return {scope, in, out};
  }
  static Index down(const Size& size, Index level) { return size.width * std::min<Index>(level + 1, 4); }
  static Index up(const Size& size, Index level) { return down(size, std::max<Index>(level - 1, 0)); }
};

/// The paper's U-Net-S, at `unet_s_size`.
template <Backend B>
using UNetS = UNet<B, PlainDesign<B>>;
inline const Size unet_s_size{.width = 32, .depth = 3, .design = "plain"};

template <Backend B>
using LeanUNet = UNet<B, LeanDesign<B>>;

}  // namespace ppde::nn
