#include "engine/files/manifest.hpp"

#include <fmt/core.h>

#include "harness/cases/admission.hpp"
#include "harness/cases/schema.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {

JSON_FIELDS(Vector, ALWAYS(name, gain), always("case", &T::c));
JSON_FIELDS(Manifest, ALWAYS(seed, precision, angles),
            IF_SET(gain, tensors, declared, table_layout), ALWAYS(vectors));

namespace {

constexpr std::string_view kManifestFormat = "ropecheck-vectors";
constexpr int kManifestVersion = 1;

Objection unfitness(const Vector& vector, const Declaration& declaration) {
  if (vector.name.empty() || vector.name.find_first_not_of("0123456789") != std::string::npos)
    return "its name must be digits";
  if (auto found = malformation(vector.c)) return found;
  const Call& call = vector.c.calls.front();
  if (files_kind().case_objection(declaration, vector.c) || call.positions.empty() ||
      call.data.pattern == Pattern::given)
    return "its case must be one dense call on generated data";
  Declaration fitted = declaration;
  fitted.head_dims = {vector.c.spec.head_dim};
  return objection(fitted, vector.c);
}

}  // namespace

Declaration Manifest::declaration() const {
  Declaration d = recorded_declaration(precision, gain);
  static_cast<DeclaredFeatures&>(d) = declared;
  d.angles = angles;
  d.table_layout = table_layout;
  d.position_form = recorded_position_form(d);
  d.tensors = tensors;
  return d;
}

std::string format_manifest(const Manifest& manifest) {
  Json json{{"format", kManifestFormat}, {"version", kManifestVersion}};
  json.update(to_json_value(manifest));
  return dump(json, 1) + "\n";
}

Manifest parse_manifest(std::string_view text) {
  Manifest manifest;
  read_json(parse_document(text, kManifestFormat, kManifestVersion), manifest);
  if (manifest.vectors.empty()) throw InputError("it lists no vectors");
  if (indexes_by_position(manifest.angles))
    throw InputError("angles must be spec, frequencies or cos_sin");
  const Declaration declaration = manifest.declaration();
  validate_features(declaration);
  for (const Vector& vector : manifest.vectors) {
    if (const Objection found = unfitness(vector, declaration))
      throw InputError(fmt::format("in vector {:.20}, {}", excerpt(vector.name), *found));
  }
  return manifest;
}

}  // namespace ropecheck
