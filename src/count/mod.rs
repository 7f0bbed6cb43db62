//! The coverage criteria, and the methods that count paths.
