"""Probing: the model captions each image and answers yes/no questions, of which the logits are read."""
