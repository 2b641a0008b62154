#pragma once

#include <vector>

#include "ppde/nn/layers.hpp"
#include "ppde/nn/signature.hpp"

namespace ppde::nn {

/// EDSR (Lim et al., 2017). It works on the small image whose enlargement it is given, and enlarges last.
template <Backend B>
class Edsr {
 public:
  static std::string design() { return "edsr"; }

  Edsr(const Scope<B>& scope, const Planes& in, const Planes& out, const Size& size)
      : stem_(scope / "stem", channels(in), size.width),
        join_(scope / "join", size.width, size.width),
        head_(scope / "head", size.width, out.channel_count()),
        channels_(channels(in)),
        factor_(in.factor) {
    for (Index i = 0; i < size.blocks; ++i)
      blocks_.push_back({{scope / "block" / i / 0, size.width, size.width},
                         {scope / "block" / i / 1, size.width, size.width}});
    // One enlargement for each prime factor.
    for (Index rest = factor_, side = 2; rest > 1; ++side)
      for (; rest % side == 0; rest /= side)
        steps_.push_back(
            {{scope / "enlarge" / std::ssize(steps_), size.width, size.width * side * side}, side});
  }

  Var<B> operator()(const Var<B>& enlarged) const {
    const Var<B> first = stem_(slice(fold_cells(enlarged, factor_), 3, 0, channels_));
    Var<B> x = first;
    for (const Block& block : blocks_) x = x + block.second(map(fn::Relu{}, block.first(x)));
    x = first + join_(x);
    for (const Step& step : steps_) x = unfold_cells(step.conv(x), step.side);
    return head_(x);
  }

 private:
  struct Block {
    Conv<B> first, second;
  };
  struct Step {
    Conv<B> conv;
    Index side;
  };

  static Index channels(const Planes& in) {
    require(in.enlarged > 0, "EDSR needs a measurement that is smaller than its image");
    return in.enlarged;
  }

  Conv<B> stem_, join_, head_;
  std::vector<Block> blocks_;
  std::vector<Step> steps_;
  Index channels_, factor_;
};
inline const Size edsr_size{.width = 64, .depth = 1, .blocks = 16, .design = "edsr"};

/// `Net`, which sees the measurement as an EDSR of its own has enlarged it.
template <Backend B, class Net>
class AfterEdsr {
 public:
  static std::string design() { return "edsr+" + Net::design(); }

  template <class Out>
  AfterEdsr(const Scope<B>& scope, const Planes& in, const Out& out, const Size& size)
      : front_(scope / "front", in, Planes::all(in.height, in.width, in.enlarged), size),
        net_(scope, in, out, size),
        measured_(in.enlarged) {}

  Var<B> operator()(const Var<B>& x) const {
    const Var<B> y = slice(x, 3, 0, measured_);
    return net_(concat(3, y + front_(y), slice(x, 3, measured_, x.extent(3) - measured_)));
  }

 private:
  Edsr<B> front_;
  Net net_;
  Index measured_;
};

inline Size after_edsr(Size size) {
  size.blocks = edsr_size.blocks, size.design = "edsr+" + size.design;
  return size;
}

}  // namespace ppde::nn
