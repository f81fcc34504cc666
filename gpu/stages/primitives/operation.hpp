#pragma once

namespace lockstep::gpu {

enum class Operation { add, subtract, multiply, divide, min, max };

}  // namespace lockstep::gpu
