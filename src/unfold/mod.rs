//! Branching processes, test purposes and distributed testers.
