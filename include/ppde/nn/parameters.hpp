#pragma once

#include <cmath>
#include <list>
#include <memory>
#include <string>
#include <utility>

#include "ppde/autodiff/tape.hpp"
#include "ppde/tensor/random.hpp"

namespace ppde::nn {

/// A parameter starts uniform in centre ± radius.
struct Start {
  double centre = 0, radius = 0;

  static Start for_fan_in(Index inputs, double gain = 1) {
    return {0, gain / std::sqrt(static_cast<double>(inputs))};
  }
};

/// All parameters of a network in one buffer, so that an optimiser step or a snapshot is one kernel.
template <Backend B>
class Parameters {
 public:
  /// Moves a parameter that no loss trains, given what its layer has added to its gradient.
  using Rule = void (*)(const Tensor<B>& value, const Tensor<B>& gradient);

  struct Entry {
    std::string name;
    Shape shape;
    Start start;
    Rule rule = nullptr;
    Index offset = 0;
    Parameter<B> parameter{};
  };

  Parameters() = default;
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  Parameter<B>* declare(std::string name, const Shape& shape, Start start, Rule rule) {
    require(!values_, "parameter ", name, " is declared after its network was built");
    return &entries_.emplace_back(std::move(name), shape, start, rule).parameter;
  }

  /// Ends the declarations. Matrices and kernels come first, as only they take weight decay.
  [[gnu::cold, gnu::noinline]] void allocate() {
    Index size = 0;
    for (const bool matrices : {true, false}) {
      for (Entry& entry : entries_)
        if ((entry.shape.rank() > 1) == matrices)
          entry.offset = std::exchange(size, size + round_up(entry.shape.size(), 16));
      if (matrices) matrix_size_ = size;
    }
    values_ = zeros<B>({size});
    for (Entry& entry : entries_) entry.parameter.value = values_.view(entry.offset, entry.shape);
  }

  void initialize(Key key) {
    for (const Entry& entry : entries_) {
      const Start start = entry.start;
      const Tensor<B> drawn = affine(uniform<B>(entry.shape, key.fold(entry.name)), 2 * start.radius,
                                     start.centre - start.radius);
      map_into(entry.parameter.value, fn::Identity{}, drawn);
    }
  }

  /// Zeroed gradients in the layout of `values`, into which backward passes add from now on.
  Tensor<B> attach_gradients() {
    const Tensor<B> gradients = zeros<B>(values_.shape());
    for (Entry& entry : entries_)
      entry.parameter.gradient = Gradient<B>(gradients.view(entry.offset, entry.shape));
    return gradients;
  }
  void detach_gradients() {
    for (Entry& entry : entries_) entry.parameter.gradient = {};
  }

  /// Comes before the optimiser's step, and leaves it nothing to do for these parameters.
  void apply_rules() const {
    for (const Entry& entry : entries_)
      if (entry.rule)
        entry.rule(entry.parameter.value, entry.parameter.gradient.value()),
            fill(entry.parameter.gradient.value(), 0);
  }

  const Tensor<B>& values() const { return values_; }
  Index matrix_size() const { return matrix_size_; }
  const std::list<Entry>& entries() const { return entries_; }

 private:
  std::list<Entry> entries_;
  Tensor<B> values_;
  Index matrix_size_ = 0;
};

/// Where a layer declares its parameters: `scope / "stem"` names them "stem.weight" and so on.
template <Backend B>
class Scope {
 public:
  explicit Scope(Parameters<B>& parameters, std::string prefix = {})
      : parameters_(&parameters), prefix_(std::move(prefix)) {}

  [[gnu::cold, gnu::noinline]] Scope operator/(std::string_view name) const {
    return Scope(*parameters_, text(prefix_, name, '.'));
  }
  [[gnu::cold, gnu::noinline]] Scope operator/(Index position) const {
    return *this / std::to_string(position);
  }
  [[gnu::cold, gnu::noinline]] Parameter<B>* parameter(std::string_view name, const Shape& shape,
                                                       Start start = {},
                                                       typename Parameters<B>::Rule rule = nullptr) const {
    return parameters_->declare(text(prefix_, name), shape, start, rule);
  }

 private:
  Parameters<B>* parameters_;
  std::string prefix_;
};

/// A layer together with the parameters that it declared. They are zero until initialised or loaded.
template <Backend B, class Layer>
class Network : public Layer {
 public:
  template <class... Arguments>
  explicit Network(const Arguments&... arguments)
      : Network(Built{}, std::make_unique<Parameters<B>>(), arguments...) {}

  Parameters<B>& parameters() const { return *parameters_; }

 private:
  struct Built {};

  template <class... Arguments>
  Network(Built /*tag*/, std::unique_ptr<Parameters<B>> parameters, const Arguments&... arguments)
      : Layer(Scope<B>(*parameters), arguments...), parameters_(std::move(parameters)) {
    parameters_->allocate();
  }

  std::unique_ptr<Parameters<B>> parameters_;
};

}  // namespace ppde::nn
