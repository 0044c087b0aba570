#include "lacuna/sparse/pattern.h"

#include <tuple>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/dense/map.h"
#include "lacuna/tensor/dense/rows.h"

namespace lacuna {

DenseTensor ravel(IntArrayRef sizes, const Coordinates& coordinates) {
  DenseTensor keys = coordinates[0];
  for (size_t d = 1; d < sizes.size(); ++d) {
    keys = dense::ravel(keys, coordinates[d], sizes[d], product(sizes.slice(0, d + 1)));
  }
  return keys;
}

Coordinates unravel(IntArrayRef sizes, const DenseTensor& keys) {
  Coordinates coordinates(sizes.size());
  coordinates[0] = keys;
  for (size_t d = sizes.size() - 1; d > 0; --d) {
    std::tie(coordinates[0], coordinates[d]) =
        dense::unravel(coordinates[0], sizes[d], product(sizes.slice(0, d + 1)));
  }
  return coordinates;
}

Pattern Pattern::from_keys(IntArrayRef sizes, const DenseTensor& keys) {
  return from_sorted(sizes, unravel(sizes, keys));
}

std::pair<Pattern, Groups> Pattern::from_coordinates(IntArrayRef sizes,
                                                     const Coordinates& coordinates) {
  const Groups groups(ravel(sizes, coordinates), product(sizes));
  const bool canonical = !groups.order().defined() && !groups.offsets().defined();
  return {canonical ? Pattern(EntryList(sizes, coordinates)) : from_keys(sizes, groups.keys()),
          groups};
}

Pattern Pattern::to(Device device) const {
  if (device == this->device()) return *this;
  Coordinates moved = coordinates();
  for (DenseTensor& coordinate : moved) coordinate = dense::to_device(coordinate, device);
  return Pattern(EntryList(sizes(), moved));
}

Pattern Pattern::subset(const DenseTensor& entries) const {
  Coordinates chosen = coordinates();
  for (DenseTensor& coordinate : chosen) coordinate = dense::take_rows(coordinate, entries);
  return Pattern(EntryList(sizes(), chosen));
}

bool Pattern::equals(const Pattern& other) const {
  if (is(other)) return true;
  return sizes() == other.sizes() && count() == other.count() &&
         dense::true_positions(dense::map<fn::NotEqual>("equal", keys(), other.keys())).numel() ==
             0;
}

Pattern::Common Pattern::intersect(const Pattern& other) const {
  const DenseTensor found = dense::find(other.keys(), keys());
  const DenseTensor here =
      dense::true_positions(dense::map<fn::LessEqual>("intersect", dense::number(0), found));
  return {here, dense::take_rows(found, here)};
}

}  // namespace lacuna
