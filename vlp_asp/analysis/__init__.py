"""How far to trust a rule: expected accuracy, rivals, doubtful labels and what to label next."""
