#pragma once

#include <map>
#include <string>

#include "core/pipeline/plan.hpp"

// Changes to a pipeline that keep its other stages connected. They throw InputError.
namespace lockstep::edit {

/// By key, as far as they are known. They tell the stages that pass an array on from those that
/// only measure it.
using Specs = std::map<std::string, ArraySpec>;

/// `wanted`, or it with a number if an input or a stage has that name.
std::string free_name(const Pipeline& pipeline, const std::string& wanted);

/// The input or the stage that a stage's main input is, whether it says so or not.
std::string source_of_stage(const Pipeline& pipeline, std::size_t index);

/// The stage reads the nearest array above it, and the stages that read that array now read its
/// result.
void insert(Pipeline& pipeline, StageDefinition stage, std::size_t index, const Specs& specs);

/// Its readers get its input instead, and parameters that it gave return to their defaults.
void remove(Pipeline& pipeline, std::size_t index);

void move(Pipeline& pipeline, std::size_t from, std::size_t to, const Specs& specs);

void rename(Pipeline& pipeline, const std::string& from, const std::string& to);

/// Sets a key of a stage or an input as `--set` does; empty text returns it to its default.
void set(Pipeline& pipeline, const std::string& name, const std::string& key,
         const std::string& text);

/// What `set` would take to leave the key as it is.
std::string text_of(const StageDefinition& stage, const std::string& key);
std::string text_of(const InputDefinition& input, const std::string& key);

/// Moves `--select` into the inputs that have those axes, where a file can keep it.
void absorb_selections(Pipeline& pipeline, const Specs& specs);

/// Makes kernels be read from their files again.
void reload_code(Pipeline& pipeline);

}  // namespace lockstep::edit
