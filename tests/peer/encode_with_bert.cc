// encode_with_bert MODEL_FOLDER IN OUT: runs the example's BERT on the "ids" of a safetensors file,
// and saves its "output".

#include <iostream>

#include "examples/bert/bert.h"

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const auto config = examples::BertConfig::read(argv[1]);
  examples::Bert model(config);
  model.load_state_dict(examples::read_bert_weights(argv[1], config));
  lacuna::io::save(argv[3], {{"output", model(lacuna::io::load(argv[2]).at("ids")).detach()}});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
