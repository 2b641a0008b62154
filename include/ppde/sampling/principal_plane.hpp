#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ppde/density/matrix.hpp"
#include "ppde/flow/eigenvectors.hpp"
#include "ppde/sampling/sampler.hpp"
#include "ppde/tensor/broadcast.hpp"
#include "ppde/tensor/product.hpp"
#include "ppde/tensor/random.hpp"

namespace ppde::sampling {

/// The images x0 + Σ vₖ wₖ.
struct Plane {
  Image x0;
  Images directions;  ///< (1 to 3, channels, height, width), orthonormal.
};

namespace detail {

inline void require_samples(const Images& samples, Index dims) {
  require(dims >= 1 && dims <= 3, "a density has 1 to 3 dimensions, not ", dims);
  require(extent(samples, 0) > dims && samples.size() > 0, "a density in ", dims,
          " dimensions needs more than ", dims, " samples, and there are ", extent(samples, 0),
          ": give more");
  const auto bad = std::ranges::find_if(samples.storage(), [](float x) { return !std::isfinite(x); });
  require(bad == samples.storage().end(), "sample ",
          (bad - samples.storage().begin()) / (std::ssize(samples) / extent(samples, 0)),
          " holds a NaN or an infinity: remove it");
}

/// Orthonormal rows with the span of the given ones, in order, and each one's length outside those before it.
struct Orthonormal {
  std::vector<double> rows, lengths;

  template <Backend B>
  explicit Orthonormal(const Tensor<B>& given) {
    std::ranges::copy(given.to_vector(), std::back_inserter(rows));
    const Index n = given.extent(1);
    for (double* row = rows.data(); row < rows.data() + rows.size(); row += n) {
      // The second pass removes what rounding left of the first.
      for (int pass = 0; pass < 2; ++pass)
        for (const double* earlier = rows.data(); earlier < row; earlier += n) {
          const double along = density::detail::dot(row, earlier, n);
          for (Index i = 0; i < n; ++i) row[i] -= along * earlier[i];
        }
      const double length = lengths.emplace_back(std::sqrt(density::detail::dot(row, row, n)));
      for (Index i = 0; i < n; ++i) row[i] = length > 1e-12 * lengths[0] ? row[i] / length : 0;
    }
  }
};

/// Rows along the leading right singular vectors of x, as long as the singular values. It iterates on a block
/// of vectors, so that time and memory are linear in the size of x.
template <Backend B>
Tensor<B> leading_rows(const Tensor<B>& x, Index wanted) {
  using T = typename B::Scalar;
  const Index count = x.extent(0), block = std::min<Index>({count, x.extent(1), 16});
  const auto times_transposed = [](const Tensor<B>& a, const Tensor<B>& b) {
    Tensor<B> product({a.extent(0), b.extent(0)});
    B::gemm(a.matrix(), b.matrix().transposed(), product.data(), {});
    return product;
  };
  std::vector<double> before(wanted);
  Tensor<B> weights = normal<B>({block, count}, Key());
  for (int round = 1;; ++round) {
    const std::vector<double> basis = Orthonormal(weights).rows;
    const Tensor<B> spanning =
        matmul(Tensor<B>({block, count}, std::vector<T>(basis.begin(), basis.end())), x);
    Eigen::MatrixXd gram(block, block);
    std::ranges::copy(times_transposed(spanning, spanning).to_vector(), gram.data());
    const flow::detail::Spectrum spectrum = flow::detail::spectrum(gram);
    std::vector<T> rotation;
    for (Index k = block - 1; k >= 0; --k)
      rotation.insert(rotation.end(), &spectrum.vectors(0, k), &spectrum.vectors(0, k) + block);
    const Tensor<B> rows = matmul(Tensor<B>({block, block}, rotation), spanning);
    bool settled = true;
    for (Index k = 0; k < wanted; ++k) {
      const double now = spectrum.values[block - 1 - k];
      settled &= now - std::exchange(before[k], now) <= 1e-6 * std::abs(now);
    }
    // Only where many variances are all but equal does it not settle, and then any of those axes will do.
    if (settled || round == 50) return rows.rows(0, wanted);
    weights = times_transposed(rows, x);
  }
}

}  // namespace detail

/// The samples' mean and their leading principal axes.
template <Backend B>
Plane principal_plane(const Images& samples, Index dims = 2) {
  detail::require_samples(samples, dims);
  const Index count = extent(samples, 0), size = std::ssize(samples) / count;
  std::vector<double> sums(size);
  double reach = 0;
  for (const float* x = samples.data(); x < samples.data() + samples.size(); x += size)
    for (Index i = 0; i < size; ++i)
      sums[i] += x[i], reach = std::max(reach, std::abs(double{x[i]} - samples.data()[i]));
  require(reach > 0, "the samples are all the same: a density needs samples that vary");
  require(size >= dims, "images of ", size, " values have fewer than ", dims,
          " directions: ask for fewer dimensions");

  Plane plane{image_at(samples, 0),
              make_array<Images>(dims, extent(samples, 1), extent(samples, 2), extent(samples, 3))};
  for (Index i = 0; i < size; ++i)
    plane.x0.data()[i] = static_cast<float>(sums[i] / static_cast<double>(count));
  const Tensor<B> centred = as_tensor<B>(samples).flattened() - as_tensor<B>(plane.x0).reshaped({size});
  map_into(centred, fn::Affine<typename B::Scalar>{static_cast<typename B::Scalar>(1 / reach), 0}, centred);
  const detail::Orthonormal axes(detail::leading_rows(centred, dims));
  for (Index k = 0; k < dims; ++k) {
    require(axes.lengths[k] > 1e-5 * axes.lengths[0], "the samples vary along only ", k,
            " direction(s): ask for that many dimensions");
    const std::span axis(&axes.rows[k * size], size);
    // An axis points the way of its largest entry, so that its sign is not left to chance.
    const double largest = std::ranges::max(axis, {}, [](double x) { return std::abs(x); });
    for (Index i = 0; i < size; ++i)
      plane.directions.data()[k * size + i] = static_cast<float>(largest > 0 ? axis[i] : -axis[i]);
  }
  return plane;
}

}  // namespace ppde::sampling
