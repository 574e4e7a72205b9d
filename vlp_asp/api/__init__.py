"""The public operations, each put together from the parts. Import them from `vlp_asp`."""
