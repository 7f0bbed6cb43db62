//! Tests: replay, coverage, generation, mutation and running.
