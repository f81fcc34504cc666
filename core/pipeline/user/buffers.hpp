#pragma once

#include "core/pipeline/user/binding.hpp"
#include "core/pipeline/user/expression.hpp"

namespace lockstep::user {

/// A stage's buffers, and the names that its expressions may use.
class Scope {
 public:
  Scope(const std::vector<BufferDefinition>& definitions, const InputSpecs& inputs,
        const Parameters& parameters, const std::vector<ArraySpec>& expected);

  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }

  /// These evaluate a number or a quoted expression. Their errors begin with the setting's origin.
  [[nodiscard]] Number number(const Setting& value) const;
  [[nodiscard]] Index integer(const Setting& value, const std::string& what, Index least,
                              Index most) const;

 private:
  void name_sizes(const std::string& prefix, const ArraySpec& spec);
  [[nodiscard]] ArraySpec spec_of(const BufferDefinition& definition, const ArraySpec& usual) const;

  Variables variables_;
  std::vector<Buffer> buffers_;
};

/// The types that a buffer or a number may have.
Names number_types();

/// The member of an argument's table that names a buffer, or null.
const Setting* buffer_key(const Setting& entry);

/// A stage's [[stage.launch]] tables, or the stage's own table if it has none.
std::vector<Setting> launch_tables(const Setting& stage);

}  // namespace lockstep::user
