#pragma once

#include <functional>

#include "ppde/posterior/corpus.hpp"
#include "ppde/posterior/tasks.hpp"
#include "ppde/tensor/warp.hpp"
#include "ppde/tensor/xtensor.hpp"

namespace ppde {

/// How a training step's examples differ from the stored ones.
struct Variation {
  bool roams = false;  ///< Patches lie anywhere in their images.
  double warp_share = 0,
         warp_strength = 0;  ///< See `random_warp`. Only simulated measurements can follow a warp.
};

/// Examples (n, h, w, c) in the user's units.
template <Backend B>
struct Drawn {
  Tensor<B> clean, measured;
  Tensor<B> given{};  ///< The user's restoration and then each direction, as channels; if there are any.
};

/// Clean images with a way to get their measurements. It reads the caller's arrays, which must outlive it.
template <Backend B>
class Dataset {
  using T = typename B::Scalar;

 public:
  /// For a corpus with its own measurements.
  explicit Dataset(Corpus corpus) : Dataset(std::move(corpus), Json{{"name", "paired"}}, 0) {
    require(static_cast<bool>(sources().inputs),
            "the images need their measurements, or a degradation that makes them");
  }

  template <Degradation<B> D>
  Dataset(Corpus corpus, const D& degradation) : Dataset(std::move(corpus), degradation.describe(), 0) {
    require(!sources().inputs, "the images have their measurements already, so they take no degradation");
    require(
        geometry_.given == 0 || task_.at("name") != "denoise",
        "a restoration belongs to one noisy image: give those as the measurements, in place of fresh noise");
    geometry_ = degradation.geometry(geometry_);
    geometry_.validate();
    if constexpr (requires { degradation.repeats(); })
      repeats_ = degradation.repeats();
    else
      repeats_ = false;
    measure_ = [degradation](const Tensor<B>& x, Key key) { return degradation(x, key); };
  }

  template <Degradation<B> D>
  Dataset(const Images& clean, const D& degradation) : Dataset(Corpus({clean}), degradation) {}
  Dataset(const Images& clean, const Images& measurements) : Dataset(Corpus({clean, measurements})) {}
  template <class Source>
  Dataset(Images&& temporary, const Source& source) = delete;
  Dataset(const Images& clean, Images&& temporary) = delete;

  Index size() const { return corpus_.tiling().size(); }
  const Corpus& corpus() const { return corpus_; }
  const Geometry& geometry() const { return geometry_; }
  const Json& task() const { return task_; }
  /// Whether an example is the same whenever it is drawn.
  bool repeats() const { return repeats_ && sources().patch == 0; }

  Drawn<B> draw(const Indices<B>& indices, Key key, Variation variation = {}) const {
    Drawn<B> drawn = resident_.clean
                         ? take_resident(indices)
                         : cut(indices, variation.roams ? std::optional(key.fold("roam")) : std::nullopt);
    if (!measure_) return drawn;
    if (variation.warp_share > 0 && !drawn.given)
      drawn.clean = random_warp(drawn.clean, variation.warp_share, variation.warp_strength, key.fold("warp"));
    drawn.measured = measure_(drawn.clean, key);
    const Shape stated = geometry_.measurement(), expected{indices.size(), stated[1], stated[2], stated[0]};
    require(drawn.measured.shape() == expected, "the degradation gave measurements ", drawn.measured.shape(),
            " but its geometry says ", expected);
    return drawn;
  }

 private:
  Dataset(Corpus corpus, Json task, int /*tag*/)
      : corpus_(std::move(corpus)), geometry_(corpus_.geometry()), task_(std::move(task)) {
    // A small set moves to a device once, so that no step waits for a transfer.
    constexpr Index most_resident = Index{1} << 28;
    if (!B::Memory::on_host && sources().patch == 0 &&
        size() * geometry_.image().size() * (2 + geometry_.given) <= most_resident)
      resident_ = cut({{size()}, train::first_indices(size())}, {});
  }

  const Sources& sources() const { return corpus_.sources(); }

  Drawn<B> take_resident(const Indices<B>& indices) const {
    const auto rows = [&](const Tensor<B>& all) { return all ? take(all, 0, indices) : all; };
    return {rows(resident_.clean), rows(resident_.measured), rows(resident_.given)};
  }

  Drawn<B> cut(const Indices<B>& indices, const std::optional<Key>& roam) const {
    std::vector<Index> copy;
    if (!B::Memory::on_host) copy = indices.to_vector();
    const Index* examples = B::Memory::on_host ? indices.data() : copy.data();
    const Index step = corpus_.geometry().factor;
    const auto from = [&](const ImageSet& set, Index factor) {
      const Index height = geometry_.height / factor, width = geometry_.width / factor,
                  channels = set.channels();
      Tensor<B> result({indices.size(), height, width, channels});
      std::vector<T> staged(B::Memory::on_host ? 0 : result.size());
      B::for_tasks(indices.size(), [&, target = B::Memory::on_host ? result.data() : staged.data()](Index i) {
        const Tiling::Place place = corpus_.tiling().place(
            examples[i], step, roam ? std::optional(roam->fold(roam->first_row() + i)) : roam);
        const ImageSet::Entry entry = set.entry(place.image);
        const auto pixels = set.pixels(place.image);
        for (Index c = 0; c < channels; ++c)
          for (Index y = 0; y < height; ++y) {
            const float* line = pixels.get() + (c * entry.height + place.top / factor + y) * entry.width +
                                place.left / factor;
            T* to = target + (i * height + y) * width * channels + c;
            if (channels == 1)
              std::copy_n(line, width, to);
            else
              for (Index x = 0; x < width; ++x) to[x * channels] = line[x];
          }
      });
      if (!B::Memory::on_host) result.upload(staged);
      return result;
    };
    Drawn<B> drawn{from(*sources().clean, 1), sources().inputs ? from(*sources().inputs, step) : Tensor<B>()};
    if (sources().restorations) drawn.given = from(*sources().restorations, 1);
    for (const ImageSource& directions : sources().directions)
      drawn.given = concat(3, drawn.given, from(*directions, 1));
    return drawn;
  }

  Corpus corpus_;
  Geometry geometry_;
  Json task_;
  std::function<Tensor<B>(const Tensor<B>&, Key)> measure_;
  Drawn<B> resident_;
  bool repeats_ = true;
};

}  // namespace ppde
