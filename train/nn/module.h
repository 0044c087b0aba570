#pragma once

/// \file
/// The base classes of models and layers.

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/train/state_dict.h"

namespace lacuna::nn {

/// A list of tensors with their names.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// The base of models and their components, which registers parameters, buffers and submodules by
/// name.
///
///     struct Net : nn::Module {
///       nn::Linear& hidden = register_module<nn::Linear>("hidden", 4, 8);
///       Tensor scale = register_parameter("scale", ones(8));
///
///       Tensor forward(const Tensor& x) const { return hidden(x).relu() * scale; }
///     };
class Module : public Stateful {
 public:
  /// Returns the parameters of this module and its submodules under dotted names, in the order of
  /// registration. A shared parameter appears once.
  NamedTensors named_parameters() const;
  /// Returns the buffers of this module and its submodules, named and ordered as in
  /// named_parameters().
  NamedTensors named_buffers() const;
  /// Returns the tensors of named_parameters(), without their names.
  std::vector<Tensor> parameters() const;
  /// Returns the parameters that were registered with this module itself, and not with a submodule.
  std::vector<Tensor> own_parameters() const;
  /// Returns the tensors of named_buffers(), without their names.
  std::vector<Tensor> buffers() const;
  /// Returns this module and its submodules at any depth.
  std::vector<const Module*> modules() const;

  /// Puts this module and its submodules in training mode, or with false in evaluation mode. A
  /// module starts in training mode.
  void train(bool on = true);
  /// Puts this module and its submodules in evaluation mode.
  void eval() { train(false); }
  /// Whether the module is in training mode.
  bool is_training() const { return is_training_; }

  /// Makes each parameter's gradient undefined.
  void zero_grad() const;

  /// Moves the parameters, their gradients and the buffers to a device. All handles to them see the
  /// change, and their hooks stay.
  void to(Device device) const;
  /// Converts the floating-point parameters, gradients and buffers to another floating-point dtype.
  /// All handles to them see the change, and their hooks stay. Running statistics are never
  /// narrowed below Float.
  void to(DType dtype) const;

  /// Adds every parameter and buffer to `state`, under each name that it has.
  void write_state(const std::string& prefix, StateDict& state) const override;
  /// Arranges for `load` to restore every parameter and buffer.
  void read_state(const std::string& prefix, StateLoad& load) override;

  /// Registers a leaf as a parameter, and returns it. The name must be new, not empty, and without
  /// dots. An undefined tensor is skipped.
  Tensor register_parameter(const std::string& name, Tensor tensor, bool requires_grad = true);
  /// Registers a tensor that is saved and moved with the module but not trained, and returns it.
  /// The rules of register_parameter() apply.
  Tensor register_buffer(const std::string& name, Tensor tensor);

  /// Registers a submodule, and returns it. The name must be new, not empty, and without dots.
  template <std::derived_from<Module> Part>
  std::shared_ptr<Part> register_module(const std::string& name, std::shared_ptr<Part> part) {
    add_part(name, part);
    return part;
  }

  /// Constructs a submodule from the given arguments, registers it and returns it. It lives as long
  /// as this module.
  template <std::derived_from<Module> Part, class... Arguments>
    requires std::constructible_from<Part, Arguments...>
  Part& register_module(const std::string& name, Arguments&&... arguments) {
    return *register_module(name, std::make_shared<Part>(std::forward<Arguments>(arguments)...));
  }

 protected:
  /// Makes the registrations of some fields follow them, so that assigning another leaf to a field
  /// replaces what is trained and saved: `follow_fields(&Net::scale)`. Lacuna's layers do this for
  /// all their tensors, so `decoder.weight = words.weight` ties two weights.
  template <std::derived_from<Module>... Owners>
  void follow_fields(Tensor Owners::*... fields) {
    (follow_field(static_cast<Tensor Module::*>(fields)), ...);
  }

  /// Whether this module's buffers stay Float when it is converted to a half type. Running averages
  /// need that, since their small updates would be rounded away.
  virtual bool keeps_buffers_in_float() const { return false; }

  /// Adds to `state` what this module keeps beside its parameters and buffers. It is called for a
  /// submodule too, which write_state() is not.
  virtual void write_own_state(const std::string& /*prefix*/, StateDict& /*state*/) const {}
  /// Arranges for `load` to restore what write_own_state() saved. It is called before the
  /// parameters are taken.
  virtual void read_own_state(const std::string& /*prefix*/, StateLoad& /*load*/) {}

 private:
  enum class Kind : uint8_t { kParameter, kBuffer, kPart };

  struct Member {
    std::string name;
    Kind kind;
    Tensor tensor = {};
    std::shared_ptr<Module> part = {};
    Tensor Module::* field = nullptr;
  };

  void add(Member member);
  void follow_field(Tensor Module::* field);
  void add_part(const std::string& name, std::shared_ptr<Module> part);
  bool contains(const Module& other) const;
  const Tensor& tensor_of(const Member& member) const;
  void collect(const std::string& prefix, std::optional<Kind> kind, NamedTensors& found) const;
  void for_each_part(const std::string& prefix,
                     const std::function<void(const std::string&, Module&)>& visit) const;
  NamedTensors distinct(std::optional<Kind> kind) const;
  void convert(const std::function<Tensor(const Tensor&)>& converted) const;

  std::vector<Member> members_;
  std::set<std::string> names_;
  bool is_training_ = true;
};

/// A module that is a function of one tensor.
class Layer : public Module {
 public:
  /// Computes the layer's output.
  virtual Tensor forward(const Tensor& x) const = 0;
  /// Calls forward().
  Tensor operator()(const Tensor& x) const { return forward(x); }
};

}  // namespace lacuna::nn
