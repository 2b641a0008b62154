// Single kernels.
#include "cases.hpp"

namespace bench {
namespace {

using ppde::Index;

ppde::Var<B> train_pass(const std::function<ppde::Var<B>(ppde::Tape<B>&)>& forward) {
  ppde::Tape<B> tape;
  const auto output = forward(tape);
  tape.backward(output);
  return output.value();
}

Case product(Index rows, Index depth, Index cols) {
  return {ppde::text("gemm/", rows, 'x', depth, 'x', cols), [=]() -> Work {
            return [a = noise({rows, depth}), b = noise({depth, cols})] { ppde::matmul(a, b); };
          }};
}

Case convolution(Index images, Index length, Index in, Index out) {
  return {ppde::text("conv/", images, 'x', length, 'x', in, 'x', out), [=]() -> Work {
            return [x = noise({images, length, length, in}), w = noise({3, 3, in, out})] {
              train_pass([&](ppde::Tape<B>& tape) { return ppde::convolve(tape.input(x), tape.input(w)); });
            };
          }};
}

}  // namespace

std::vector<Case> kernel_cases() {
  return {product(256, 128, 128),       product(128, 512, 512),       product(1024, 1024, 1024),
          convolution(256, 32, 96, 64), convolution(256, 28, 32, 32), convolution(256, 8, 384, 128),
          convolution(256, 3, 256, 256)};
}

}  // namespace bench
