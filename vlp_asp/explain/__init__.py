"""Helping a person to judge a rule: shorter rules, rivals, doubtful labels, and the terminal and HTML output."""
