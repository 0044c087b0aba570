#include "lacuna/train/distributed/internal/fetch.h"

#include <string>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/record.h"
#include "lacuna/engine/linear_nodes.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna::distributed {
namespace {

// It has an input and an output for each table.
class FetchNode final : public engine::Node {
 public:
  FetchNode(const char* op, std::shared_ptr<const Route> route, const std::vector<Tensor>& shares)
      : op_(op), route_(std::move(route)), serial_(++communicator_of(route_->group()).serial) {
    for (const Tensor& share : shares) add_input(edge_of(share));
  }

  std::string_view name() const override { return op_; }

  void backward(const engine::BackwardCall& call) override {
    std::vector<DenseTensor> grads(edges().size());
    communicator_of(route_->group()).agree(std::string("the backward pass of ") + op_, [&] {
      if (GradMode::is_enabled()) fail(op_, "its backward cannot be differentiated");
      for (size_t i = 0; i < grads.size(); ++i) {
        const engine::Variable& given = call.output_grads[i];
        if (edges()[i])
          grads[i] = dense_of(op_, given.defined() ? given : engine::zeros_for(outputs()[i]));
      }
      return Intent{"lookup " + std::to_string(serial_)};
    });
    grads = route_->to_owners(std::move(grads));
    for (size_t i = 0; i < grads.size(); ++i) {
      if (call.wanted[i])
        call.input_grads[i] = mean_of(grads[i], route_->legs()[i], edges()[i].spec().sizes[0]);
    }
  }

 private:
  // The sparse gradient of a share, from the rows that all ranks have sent for it.
  Tensor mean_of(const DenseTensor& received, const Route::Leg& leg, int64_t rows) const {
    const Groups groups(leg.named, rows);
    const bool is_summed_already = leg.ranks == 1;
    const DenseTensor sums =
        is_summed_already ? received : sparse::fold_groups(Fold::kSum, groups, received);
    if (!is_summed_already) dense::map_into<fn::Div>(op_, sums, sums, dense::number(leg.ranks));
    return Tensor(SparseTensor(row_sparsity(groups.keys(), rows), sums));
  }

  const char* op_;
  std::shared_ptr<const Route> route_;
  int64_t serial_;
};

}  // namespace

std::vector<Tensor> fetch(const char* op, const std::shared_ptr<const Route>& route,
                          const std::vector<Tensor>& shares) {
  std::vector<DenseTensor> asked;
  asked.reserve(shares.size());
  for (const Tensor& share : shares)
    asked.push_back(dense::take_rows(dense_of(op, share), route->legs()[asked.size()].named));
  const auto node = Ref<FetchNode>::make(op, route, shares);
  std::vector<Tensor> tables;
  for (DenseTensor& rows : route->from_owners(std::move(asked))) {
    const bool learns = internal::is_recorded(shares[tables.size()]);
    const Tensor& table = tables.emplace_back(std::move(rows));
    learns ? become_output_of(table, *node) : void(node->add_output(value_of(op, table)));
  }
  return tables;
}

}  // namespace lacuna::distributed
