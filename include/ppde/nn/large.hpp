#pragma once

#include <optional>
#include <vector>

#include "ppde/nn/attention.hpp"
#include "ppde/nn/unet.hpp"

/// The paper's networks for 256×256 images.
namespace ppde::nn {

/// Two of convolution, GroupNorm and SiLU, added to the input; then attention, if it has any.
template <Backend B>
class LargeBlock {
  using Unit = ConvUnit<B, fn::Silu, 8>;

 public:
  /// Where a 256×256 image has shrunk to 16×16.
  static constexpr Index attending_level = 4;

  LargeBlock(const Scope<B>& scope, Index in, Index out, bool attends)
      : body_({scope / 0, in, out}, {scope / 1, out, out}) {
    if (in != out) skip_.emplace(scope / "skip", in, out, ConvOptions{.kernel = 1});
    if (attends) attention_.emplace(scope / "attention", out);
  }

  Var<B> operator()(const Var<B>& x) const {
    const Var<B> y = body_(x) + (skip_ ? (*skip_)(x) : x);
    return attention_ ? (*attention_)(y) : y;
  }

 private:
  Sequence<Unit, Unit> body_;
  std::optional<Conv<B>> skip_;
  std::optional<SelfAttention<B>> attention_;
};

/// Widths double at every second level, counted back from the bottleneck.
template <Backend B>
struct LargeDesign {
  static constexpr const char* name = "large";
  static constexpr double head_gain = 0.1;
  using Block = LargeBlock<B>;

  static Block block(const Scope<B>& scope, Index in, Index out, const Size& size, Index level) {
    return {scope, in, out, level == size.depth || (level == Block::attending_level && level < size.depth)};
  }
  static Index down(const Size& size, Index level) { return size.width << ((level + size.depth % 2) / 2); }
  static Index up(const Size& size, Index level) { return down(size, level); }
};

/// U-Net-M at `unet_m_size`, and U-Net-L at `unet_l_size`.
template <Backend B>
using LargeUNet = UNet<B, LargeDesign<B>>;
inline const Size unet_m_size{.width = 64, .depth = 5, .design = "large"},
    unet_l_size{.width = 64, .depth = 6, .design = "large"};

/// The feature extractor of cEBM-L, at `encoder_l_size`.
template <Backend B>
class LargeEncoder {
 public:
  static std::string design() { return "large"; }

  LargeEncoder(const Scope<B>& scope, const Planes& in, Index features, const Size& size)
      : stem_(scope / "stem", in.channel_count(), size.width),
        out_(scope / "out", width(size, size.depth - 1), features) {
    for (Index level = 0; level < size.depth; ++level) {
      const Index before = width(size, std::max<Index>(level - 1, 0));
      if (level > 0)
        halvings_.emplace_back(scope / "halve" / level, before, before, ConvOptions{.stride = 2});
      blocks_.emplace_back(scope / "block" / level, before, width(size, level),
                           level == LargeBlock<B>::attending_level || level + 1 == size.depth);
    }
  }

  Var<B> operator()(const Var<B>& images) const {
    Var<B> x = blocks_[0](stem_(images));
    for (std::size_t i = 0; i < halvings_.size(); ++i) x = blocks_[i + 1](halvings_[i](x));
    return out_(global_average(x));
  }

 private:
  static Index width(const Size& size, Index level) { return size.width << (level < 5 ? level / 2 : 3); }

  Conv<B> stem_;
  std::vector<Conv<B>> halvings_;
  std::vector<LargeBlock<B>> blocks_;
  Linear<B> out_;
};
inline const Size encoder_l_size{.width = 64, .depth = 7, .design = "large"};

}  // namespace ppde::nn
