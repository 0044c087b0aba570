#pragma once

#include <string>
#include <vector>

#include "lacuna/lacuna.h"

namespace examples {

struct Field {
  const char* title;      // plain words
  lacuna::Tensor values;  // a matrix
};

/// Writes fields side by side as SVG, on one scale: blue below zero and red above.
void draw_fields(const std::string& path, const std::vector<Field>& fields);

/// Writes the loss of each epoch as SVG.
void draw_curve(const std::string& path, const std::vector<double>& losses);

}  // namespace examples
