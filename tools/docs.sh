# Builds the API reference from the public headers with Doxygen. Sourced by ./dev.

# docs [DIR]: fails if a public name has no comment, or a comment has a broken reference.
docs() {
  local folder=${1:-$root/.env/docs-html}
  install_environment docs tools/docs-environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
  mkdir -p "$folder"
  folder=$(cd "$folder" && pwd -P)
  cd "$root"
  LACUNA_DOCS_FOLDER=$folder .env/docs/bin/doxygen tools/Doxyfile ||
    die "the comments of the public headers have the faults above"
  echo "$folder/index.html"
}
