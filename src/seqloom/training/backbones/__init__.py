"""Pretrained transformers under our encoders and heads: choosing, reading, feeding and exporting them."""
