"""PyTorch's derivatives. This is imported only once a tensor needs one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from .operators import Operator


class Linear(torch.autograd.Function):
    """An operator or its adjoint, each of which is the other's backward pass."""

    @staticmethod
    def forward(context: Any, array: torch.Tensor, operator: Operator, adjoint: bool) -> Any:
        context.operator, context.adjoint, context.type = operator, adjoint, array.dtype
        return operator._apply(array, adjoint, None)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        gradient = context.operator._apply(gradients[0], not context.adjoint, None)
        if gradient.is_complex() and not context.type.is_complex:
            gradient = gradient.real
        return gradient.to(context.type), None, None


class Replay(torch.autograd.Function):
    """Gives the good run's values, with the gradient going on to the array that they replace."""

    @staticmethod
    def forward(context: Any, array: torch.Tensor, good: torch.Tensor) -> torch.Tensor:
        return good.clone()

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return gradients[0], None
