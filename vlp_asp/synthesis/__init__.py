"""From scenes to the best rule: facts, the compiled grammar, the presolve, clingo and decoding."""
