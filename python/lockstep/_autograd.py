"""PyTorch's derivatives. This is imported only once a tensor needs one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from .operators import Operator


class Linear(torch.autograd.Function):
    """An operator or its adjoint, each of which is the other's backward pass."""

    @staticmethod
    def forward(array: torch.Tensor, operator: Operator, adjoint: bool) -> Any:
        return operator._run(array.detach(), adjoint, None)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Any) -> None:
        array, context.operator, context.adjoint = inputs
        context.type = array.dtype

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        gradient = context.operator._apply(gradients[0], not context.adjoint, None)
        if gradient.is_complex() and not context.type.is_complex:
            gradient = gradient.real
        return gradient.to(context.type), None, None

    @staticmethod
    def jvp(context: Any, *tangents: torch.Tensor) -> Any:
        return context.operator._apply(tangents[0], context.adjoint, None)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
        array, operator, adjoint = arguments
        return operator._apply(array.movedim(in_dims[0], 0), adjoint, None), 0


class Replay(torch.autograd.Function):
    """Gives the good run's values, with the gradient going on to the array that they replace."""

    @staticmethod
    def forward(context: Any, array: torch.Tensor, good: torch.Tensor) -> torch.Tensor:
        return good.clone()

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return gradients[0], None
