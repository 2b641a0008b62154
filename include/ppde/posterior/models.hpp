#pragma once

#include "ppde/nn/dense.hpp"
#include "ppde/nn/one_of.hpp"
#include "ppde/posterior/heads/any_head.hpp"
#include "ppde/posterior/heads/gaussian.hpp"
#include "ppde/posterior/heads/multilevel_energy.hpp"
#include "ppde/posterior/heads/tilted_mixture.hpp"
#include "ppde/posterior/model.hpp"
#include "ppde/posterior/nppc.hpp"
#include "ppde/posterior/presets/fast.hpp"
#include "ppde/posterior/presets/paper.hpp"

namespace ppde {

// clang-format off
/// The paper's model, with the networks of every row of its Table S2. Copy this alias to swap any part of it.
template <Backend B>
using PaperModel = Model<B,
    NppcSubspace<B,
        // The restorer: x0 from y.
        nn::OneOf<B, nn::UNetS<B>, nn::LargeUNet<B>, nn::Edsr<B>>,
        // The directions W from y and x0.
        nn::OneOf<B, nn::UNetS<B>, nn::LargeUNet<B>, nn::AfterEdsr<B, nn::LargeUNet<B>>>>,
    // Features from y, x0 and W, once per image.
    nn::OneOf<B, nn::ResNetS<B>, nn::LargeEncoder<B>, nn::AfterEdsr<B, nn::LargeEncoder<B>>>,
    // log p(v | features), once per query.
    MultilevelEnergy<B>,
    PaperPreset>;

/// The default: dense networks for tiny images and convolutional ones for the rest.
template <Backend B>
using FastModel = Model<B,
    NppcSubspace<B, nn::OneOf<B, nn::DenseNet<B>, nn::LeanUNet<B>, nn::UNetS<B>>,
                    nn::OneOf<B, nn::DenseNet<B>, nn::LeanUNet<B>, nn::UNetS<B>>>,
    nn::OneOf<B, nn::DenseExtractor<B>, nn::ResNetS<B>>,
    AnyHead<B, TiltedMixture<B>, MixtureHead<B>, MultilevelEnergy<B>, GaussianHead<B>>,
    FastPreset>;
// clang-format on

/// Loads a model of either preset and calls `use` with it.
template <Backend B, class Use>
auto with_model(const Path& path, const Use& use) {
  const Archive archive = Archive::load(path);
  if (archive.description.value("preset", "") == PaperPreset::name) return use(PaperModel<B>::load(archive));
  return use(FastModel<B>::load(archive));
}

}  // namespace ppde
