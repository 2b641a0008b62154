#pragma once

// Images, arrays and data sets. Link ppde::io.
#include "ppde/io/describe.hpp"
#include "ppde/io/idx.hpp"
#include "ppde/io/mask.hpp"
#include "ppde/io/npy.hpp"
#include "ppde/io/pairs.hpp"
#include "ppde/io/pen_digits.hpp"
#include "ppde/io/png.hpp"
#include "ppde/io/read.hpp"
#include "ppde/io/streamed.hpp"
#include "ppde/io/tiff_write.hpp"
