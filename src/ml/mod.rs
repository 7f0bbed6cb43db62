//! CPN ML: syntax, types, values, evaluation and library.
