#pragma once

// Inflationary flows. Include a backend, such as <ppde/cpu.hpp>, beside it.
#include "ppde/flow/dense_denoiser.hpp"
#include "ppde/flow/exact_scores.hpp"
#include "ppde/flow/mixture_weights.hpp"
#include "ppde/flow/model.hpp"
#include "ppde/flow/time_mlp.hpp"
#include "ppde/flow/time_unet.hpp"
#include "ppde/flow/toys.hpp"
#include "ppde/flow/uncertainty.hpp"

namespace ppde::flow {

template <Backend B>
using TableFlow = Model<B, TimeMlp<B>>;

template <Backend B>
using ImageFlow = Model<B, TimeUNet<B>>;

}  // namespace ppde::flow
