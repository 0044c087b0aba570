#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/train/state_dict.h"

namespace lacuna::nn {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// A part of a model, which names its parameters, buffers and parts:
///
///   struct Net : nn::Module {
///     nn::Linear& hidden = register_module<nn::Linear>("hidden", 4, 8);
///     Tensor scale = register_parameter("scale", ones(8));
///
///     Tensor forward(const Tensor& x) const { return hidden(x).relu() * scale; }
///   };
class Module : public Stateful {
 public:
  /// Those of its parts too, in the order of registration and under dotted names. One that is
  /// shared comes once.
  NamedTensors named_parameters() const;
  NamedTensors named_buffers() const;
  std::vector<Tensor> parameters() const;
  std::vector<Tensor> buffers() const;
  /// This module, and its parts at any depth.
  std::vector<const Module*> modules() const;

  /// The mode of this module and its parts. They start in training.
  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return is_training_; }

  void zero_grad() const;

  /// These convert parameters, gradients and buffers in place, so that all handles to them follow,
  /// and hooks stay. A dtype must be floating-point, and applies only to tensors that are.
  void to(Device device) const;
  void to(DType dtype) const;

  /// The state is every parameter and buffer, under each name that it has.
  void write_state(const std::string& prefix, StateDict& state) const override;
  void read_state(const std::string& prefix, StateLoad& load) override;

  /// These return what they are given. A name is new, not empty, and without dots. An undefined
  /// tensor is skipped.
  Tensor register_parameter(const std::string& name, Tensor tensor, bool requires_grad = true);
  Tensor register_buffer(const std::string& name, Tensor tensor);

  template <std::derived_from<Module> Part>
  std::shared_ptr<Part> register_module(const std::string& name, std::shared_ptr<Part> part) {
    add_part(name, part);
    return part;
  }

  /// Makes a part from its constructor's arguments. It lives as long as this module.
  template <std::derived_from<Module> Part, class... Arguments>
    requires std::constructible_from<Part, Arguments...>
  Part& register_module(const std::string& name, Arguments&&... arguments) {
    return *register_module(name, std::make_shared<Part>(std::forward<Arguments>(arguments)...));
  }

 private:
  enum class Kind : uint8_t { kParameter, kBuffer, kPart };

  struct Member {
    std::string name;
    Kind kind;
    Tensor tensor = {};
    std::shared_ptr<Module> part = {};
  };

  void add(Member member);
  void add_part(const std::string& name, std::shared_ptr<Module> part);
  bool contains(const Module& other) const;
  void collect(const std::string& prefix, std::optional<Kind> kind, NamedTensors& found) const;
  NamedTensors distinct(std::optional<Kind> kind) const;
  void convert(const std::function<Tensor(const Tensor&)>& converted) const;

  std::vector<Member> members_;
  std::set<std::string> names_;
  bool is_training_ = true;
};

/// A module that is a function of one tensor.
class Layer : public Module {
 public:
  virtual Tensor forward(const Tensor& x) const = 0;
  Tensor operator()(const Tensor& x) const { return forward(x); }
};

}  // namespace lacuna::nn
