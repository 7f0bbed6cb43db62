//! What a system under test must offer, and the start of an adapter for it.

use super::Model;
use crate::report::{AdapterKind, Operation, adapter};

impl Model {
    /// What a system under test is asked to do: the calls, or the transitions if there are none.
    ///
    /// ```
    /// let model = occurra::Model::parse(r#"place A = 1; transition @"log in" { in A; }"#)?;
    /// assert_eq!(model.operations()[0].identifier, "log_in");
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn operations(&self) -> Vec<Operation> {
        adapter::operations(&self.net)
    }

    /// The Python source of a class with a method to fill in for each of the
    /// [`operations`](Self::operations), or of a whole adapter.
    ///
    /// ```
    /// use occurra::{AdapterKind, Model};
    ///
    /// let source = Model::load("datasets/sqlite.cpnl")?.adapter(AdapterKind::Class);
    /// assert!(source.contains("def commit(self, conn: Any) -> Any:"));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn adapter(&self, kind: AdapterKind) -> String {
        adapter::source(&self.net, kind)
    }
}
