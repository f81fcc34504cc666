#pragma once

#include "core/pipeline/pipeline.hpp"

// A function of the calling program as a stage.
namespace lockstep::api {

/// It gives arrays of the `wanted` types. Throws StageFailure.
using ArrayFunction =
    std::function<std::vector<Array>(const Arrays& inputs, const std::vector<ArraySpec>& wanted)>;

/// The buffers that a function reads and writes, given the specs of a stage's inputs.
using BufferRule = std::function<std::vector<Buffer>(const InputSpecs&)>;

struct FunctionCode {
  ArrayFunction function;
  BufferRule buffers;
};

struct FunctionDefinition {
  Names inputs{"input"};
  Names outputs{"output"};
  FunctionCode code;
  std::optional<FunctionCode> reference;  ///< Without one, a check only repeats the function.
  bool uses_fft = false;
  std::string along;  ///< An axis whose indices it treats apart, so that it can run in slabs.
};

Declared declare_function(const FunctionDefinition& definition);

/// The rule of a function of one array. Its result keeps the input's axes and type, with float32
/// for integers, unless it is given others.
BufferRule like_input(const std::optional<Shape>& shape, const std::optional<DType>& type);

/// Adds a stage that reads an input or a stage, and takes its place for all that follow.
void insert_after(Pipeline& pipeline, const std::string& source, const std::string& id,
                  const Declared& stage);

/// Puts a stage in the place of another, with that one's id and first input.
void replace_stage(Pipeline& pipeline, const std::string& id, const Declared& stage);

}  // namespace lockstep::api
