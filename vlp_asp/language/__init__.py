"""The DSL: grammar files, typed programs, the PCFG and English."""
