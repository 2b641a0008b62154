#pragma once

// Posterior samplers, and densities from their samples. Include a backend, such as <ppde/cpu.hpp>, beside it.
#include "ppde/sampling/ddnm.hpp"
#include "ppde/sampling/dps.hpp"
#include "ppde/sampling/image_energy.hpp"
#include "ppde/sampling/kde_posterior.hpp"
#include "ppde/sampling/langevin.hpp"
