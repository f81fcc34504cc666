#pragma once

#include <map>
#include <string>

#include "core/pipeline/plan.hpp"

// These edits keep the other stages of a pipeline connected. They throw InputError.
namespace lockstep::edit {

/// The specs of a pipeline's arrays by key, as far as they are known. They distinguish stages that
/// pass an array on from stages that only measure it.
using Specs = std::map<std::string, ArraySpec>;

/// Returns `wanted`, with a number appended if an input or a stage already has that name.
std::string free_name(const Pipeline& pipeline, const std::string& wanted);

/// The name of the input or stage that feeds a stage's main input, whether stated or implied.
std::string source_of_stage(const Pipeline& pipeline, std::size_t index);

/// Inserts a stage that reads the nearest array above it. The stages that read that array then read
/// the new stage's result.
void insert(Pipeline& pipeline, StageDefinition stage, std::size_t index, const Specs& specs);

/// Removes a stage. Its readers get its input instead, and parameters that were taken from its
/// outputs return to their defaults.
void remove(Pipeline& pipeline, std::size_t index);

void move(Pipeline& pipeline, std::size_t from, std::size_t to, const Specs& specs);

void rename(Pipeline& pipeline, const std::string& from, const std::string& to);

/// Sets a key of a stage or an input as `--set` does; empty text returns it to its default.
void set(Pipeline& pipeline, const std::string& name, const std::string& key,
         const std::string& text);

/// The value of a key, as the text that `set` takes.
std::string text_of(const StageDefinition& stage, const std::string& key);
std::string text_of(const InputDefinition& input, const std::string& key);

/// Moves the `--select` ranges into the inputs that have those axes, so that they can be saved.
void absorb_selections(Pipeline& pipeline, const Specs& specs);

/// Drops the cached code of users' kernels, so that it is read from their files again.
void reload_code(Pipeline& pipeline);

}  // namespace lockstep::edit
