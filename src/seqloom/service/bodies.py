"""What requests hold and answers give, for checking and for the OpenAPI schema."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class _Body(BaseModel):
    # A mistyped key must not pass for a default.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Texts(_Body):
    texts: list[str] = Field(examples=[["I have flight to New York at 5pm."]], fail_fast=True)


class Predicting(Texts):
    min_score: float = Field(0, ge=0, le=1, description="Leave out spans and labels that score less.")


class Embedding(Texts):
    layer: int = Field(-1, description="0 is the static input, and -1 the top layer.")
    pooled: bool = Field(False, description="One vector for each text, in place of one for each token.")


class Generating(_Body):
    prompt: str = ""
    max_tokens: int = Field(200, ge=0)
    temperature: float = Field(1, ge=0, description="0 is greedy decoding.")
    top_k: int | None = Field(None, ge=1)
    top_p: float = Field(1, gt=0, le=1)
    seed: int | None = None
    stop: list[str] = Field([], max_length=16, description="End before any of these.")


class Results(BaseModel):
    results: list[dict[str, Any]] = Field(description="One for each text, in order.")


class Refusal(BaseModel):
    detail: str = Field(description="What is wrong, and what to do.")
