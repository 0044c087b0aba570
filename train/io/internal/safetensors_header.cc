#include "lacuna/train/io/internal/safetensors_header.h"

#include <utility>

#include <nlohmann/json.hpp>

#include "lacuna/tensor/runtime/error.h"

namespace lacuna::io {
namespace {

using Json = nlohmann::json;
using Use = std::function<void(const std::string&, HeaderRecord)>;

class RecordReader final : public nlohmann::json_sax<Json> {
 public:
  RecordReader(std::string_view op, const Use& use) : op_(op), use_(use) {}

  bool start_object(size_t /*size*/) override {
    return (depth_ <= kNames || unwanted()) && descend();
  }

  bool start_array(size_t /*size*/) override {
    if (depth_ != kFields || !counts_) return unwanted() && descend();
    counts_->emplace();
    return descend();
  }

  bool end_object() override {
    if (--depth_ != kNames) return true;
    text_ = nullptr;
    counts_ = nullptr;
    use_(name_, std::exchange(record_, {}));
    return true;
  }

  bool end_array() override { return --depth_ > 0; }

  bool key(std::string& key) override {
    if (depth_ == kNames) name_ = key;
    if (depth_ != kFields) return true;
    if (key == "xxh3") {
      text_ = &record_.xxh3;
      counts_ = nullptr;
    } else if (name_ == kMetadata) {
      text_ = key == kVersionKey     ? &record_.version
              : key == kSparseKey    ? &record_.sparse
              : key == kChecksumsKey ? &record_.checksums
                                     : nullptr;
    } else {
      text_ = key == "dtype" ? &record_.dtype : key == "layout" ? &record_.layout : nullptr;
      counts_ = key == "shape"          ? &record_.shape
                : key == "data_offsets" ? &record_.data_offsets
                                        : nullptr;
    }
    return true;
  }

  bool string(std::string& text) override {
    if (!text_) return unwanted();
    *text_ = std::move(text);
    return true;
  }

  bool number_unsigned(uint64_t number) override {
    if (!counts_ || !*counts_ || depth_ != kFields + 1 || number > INT64_MAX) return unwanted();
    (*counts_)->push_back(static_cast<int64_t>(number));
    return true;
  }

  bool null() override { return (depth_ == kNames && name_ == kMetadata) || unwanted(); }
  bool boolean(bool /*value*/) override { return unwanted(); }
  bool number_integer(int64_t /*number*/) override { return unwanted(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return unwanted(); }
  bool binary(binary_t& /*bytes*/) override { return unwanted(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    refuse("it is not JSON in UTF-8 at byte ", position);
  }

 private:
  static constexpr int kNames = 1;
  static constexpr int kFields = 2;
  static constexpr int kDeepest = 9;

  bool descend() {
    if (++depth_ > kDeepest) refuse("it is nested too deeply");
    return true;
  }

  // Skips a JSON value, or throws if another kind of value is required at this position.
  bool unwanted() const {
    if (depth_ < kFields) refuse("it must be an object of objects");
    if (counts_) refuse("the shape and offsets of ", name_, " must be lists of counts");
    if (text_) refuse("a field of ", name_, " must be text");
    return true;
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(op_, "its header is not that of a safetensors file: ", parts...);
  }

  std::string_view op_;
  const Use& use_;
  int depth_ = 0;
  std::string name_;
  HeaderRecord record_;
  // Where the current field goes, if it is wanted.
  std::optional<std::string>* text_ = nullptr;
  std::optional<std::vector<int64_t>>* counts_ = nullptr;
};

}  // namespace

void for_each_record(std::string_view op, std::string_view json, const Use& use) {
  RecordReader reader(op, use);
  Json::sax_parse(json, &reader);
}

}  // namespace lacuna::io
